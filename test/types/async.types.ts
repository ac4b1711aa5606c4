import { assertAsync } from 'everypath/async';
import { expectTypeOf } from 'vitest';

declare function find(id: number): Promise<string>;
declare function find(ids: number[]): Promise<string[]>;

await assertAsync(async (t) => {
  expectTypeOf(t.wrap('add', (a: number, b?: string) => a + Number(b))).toEqualTypeOf<
    (a: number, b?: string) => Promise<number>
  >();
  expectTypeOf(await t.wrap('find', find)([1])).toEqualTypeOf<string[]>();
  expectTypeOf(await t.wrap('same', <Item>(item: Item) => item)(new Date())).toEqualTypeOf<Date>();
  expectTypeOf(await t.io('count', async () => 1)).toEqualTypeOf<number>();
  expectTypeOf(t.choose('side', ['left', 'right'])).toEqualTypeOf<'left' | 'right'>();
  const db = t.wrapAll('db', new Map<string, number>());
  expectTypeOf(db.get('a')).toEqualTypeOf<Promise<number | undefined>>();
  expectTypeOf(db.size).toEqualTypeOf<number>();
  // @ts-expect-error: a key is a string
  await db.get(1);
});
// @ts-expect-error: no such option
await assertAsync(() => {}, { lateTimer: 1 });
