import { always, Bag, defineModel, type Value, ValueMap, ValueSet, value } from 'everypath';
import { expectTypeOf } from 'vitest';

type Message = { type: 'ask'; from: number } | { type: 'grant'; to: number[] };

const ask = value({ type: 'ask', from: 1, route: [1, 2] });
expectTypeOf(ask.type).toEqualTypeOf<'ask'>();
// @ts-expect-error: a value is frozen
ask.from = 1;
// @ts-expect-error: all the way down
ask.route.push(1);
expectTypeOf<Value<{ to: number[] }>>().toEqualTypeOf<{ readonly to: readonly number[] }>();

const held = value({ set: new ValueSet([1]), bag: new Bag(['a']), map: new ValueMap([[1, { n: 1 }]]) });
expectTypeOf(held.bag.count).parameter(0).toBeString();
// @ts-expect-error: so are its collections
held.set.add(1);
// @ts-expect-error: of each kind
held.bag.delete('a');
// @ts-expect-error: of each kind
held.map.clear();

expectTypeOf(new ValueSet([1, 2])).toEqualTypeOf<ValueSet<number>>();
expectTypeOf([...new ValueMap([['a', 1]])]).toEqualTypeOf<[string, number][]>();

defineModel({
  state: { sent: new ValueSet<Message>(), wire: new Bag<Message>(), votes: new ValueMap<[number, string], number[]>() },
  actions: [
    {
      name: 'deliver',
      run: (s, step) => {
        const message = step.choose(s.wire);
        expectTypeOf(message.type).toEqualTypeOf<'ask' | 'grant'>();
        expectTypeOf(s.wire.delete(message)).toEqualTypeOf<boolean>();
        s.sent.add(message).add({ type: 'grant', to: [1] });
        // @ts-expect-error: no such message
        s.sent.add({ type: 'deny' });
        // @ts-expect-error: a field is missing
        s.wire.count({ type: 'ask' });

        const [asked] = s.sent.filter((each) => each.type === 'ask');
        expectTypeOf(asked.from).toEqualTypeOf<number>();

        // What a key maps to is ordinary state.
        s.votes.get([1, 'a'])?.push(2);
        expectTypeOf(s.votes.get([1, 'a'])).toEqualTypeOf<number[] | undefined>();
        // @ts-expect-error: not a key
        s.votes.set(['a', 1], []);
      },
    },
  ],
  invariants: [always('asked', (s) => s.sent.every((each) => each.type === 'ask' || each.to.length > 0))],
});
