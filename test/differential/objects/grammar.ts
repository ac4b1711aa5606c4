// The phrases that programs about objects are made of. A word in capitals stands for any phrase of that name.
//
// An *item* is an object with a small number `n`, and at times a `next` item. One that is `fixed` may be a constant or
// a value, so nothing changes it. A *holder* is a collection of items or some other object, written `$`.
// In a statement, `x` is an item and `n` is a number from 0 to 2.
import { MAY_OBSERVE_ORDER } from '../blueprint.js';

/** A program has each feature with this chance, and otherwise uses no phrase that matches its pattern. */
export const FEATURES: Record<string, [chance: number, pattern: RegExp]> = {
  order: [70, MAY_OBSERVE_ORDER],
  classes: [45, /Cell|Wide|Line|Recent|bump|twice/],
  constants: [40, /Idle|Twin|Busy|Sealed|handler/],
  symbols: [20, /Red|Blue/],
  links: [55, /\.next\b(?!\()|next:/],
  root: [20, /\.root/],
  freezing: [20, /freeze|Frozen|seal/],
  clones: [15, /structuredClone/],
  errors: [15, /Error|Fault|message/],
  values: [30, /\bvalue\(|Value|Bag/],
  immutable: [30, /\bI\./],
  oddities: [30, /-0|NaN|create\(null|getPrototypeOf/],
};

/** In an order in which they can be declared. */
export const DECLARATIONS = [
  'const Idle = { n: 0, fixed: true };',
  'const Twin = { n: 0, fixed: true };',
  'const Busy = { n: 1, fixed: true, next: Idle };',
  'const Sealed = Object.freeze({ n: 2, fixed: true });',
  'const handler = Object.assign(() => 2, { n: 1, fixed: true });',
  "const Red = Symbol('colour');",
  "const Blue = Symbol('colour');",
  `class Cell {
  constructor(n) { this.n = n; }
  bump() { this.n = (this.n + 1) % 3; return this; }
  get twice() { return (this.n * 2) % 3; }
  set twice(n) { this.n = (n * 2) % 3; }
}`,
  'class Wide extends Cell { wide = true; bump() { super.bump(); return super.bump(); } }',
  "class Fault extends Error { constructor(n) { super('fault'); this.n = n; } }",
  `class Line extends Array {
  get head() { return this[0]; }
  rotate() { if (this.length > 1) this.push(this.shift()); }
}`,
  `class Recent extends Map {
  hits = 0;
  get(key) { return super.get(key); }
  touch(key) { const item = this.get(key); if (this.delete(key)) { this.set(key, item); this.hits = 1; } return item; }
}`,
  'const digest = (items) => { let sum = 0; for (const item of items) sum = (sum * 3 + 1 + (item?.n ?? 0)) % 7; return sum; };',
  "const spell = (keys) => Math.max(0, [...keys].map(String).join('').search(/a|1/));",
  // Everything that code can see of an object and of those that it leads to.
  `const describe = (it, seen = new Map()) => {
  if (Object(it) !== it) return Object.is(it, -0) ? '-0' : String(it);
  if (typeof it === 'function') return 'function';
  if (I.isImmutable(it)) return 'I(' + [...it].map((each) => describe(each, seen)) + ')';
  if (seen.has(it)) return '@' + seen.get(it);
  seen.set(it, seen.size);
  const isListed = it[Symbol.iterator] && !Array.isArray(it);
  const inside = it instanceof Date ? [it.getTime()] : isListed ? [...it] : Object.entries(it).flat();
  return it.constructor?.name + (Object.isFrozen(it) ? '!(' : '(') + inside.map((each) => describe(each, seen)) + ')';
};`,
];

/** Phrases are parted by line breaks and by a bar with two spaces on each side. */
const phrases = (text: string): string[] => text.trim().split(/\s*\n\s*| {2}\| {2}/);

const rules = (texts: Record<string, string>): Record<string, string[]> =>
  Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, phrases(text)]));

export const COMMON = rules({
  NUM: '0  |  0  |  1  |  2',
  BIT: '0  |  1',
  KEY: `'a'  |  'a'  |  'b'  |  'b'  |  'c'  |  '1'`,
  NAME: `KEY  |  KEY  |  'abc'[n]`,
  NEW: `({ n: 0 })  |  ({ n: NUM })  |  ({ n: NUM })  |  ({ n: NUM, tag: 1 })  |  ({ tag: 1, n: NUM })
    ({ n: 0, next: { n: NUM } })  |  new Cell(NUM)  |  new Cell(0)  |  new Wide(NUM)  |  new Fault(NUM)
    Object.assign(new RangeError('range'), { n: NUM })  |  Object.assign(Object.create(null), { n: NUM })
    Idle  |  Twin  |  Busy  |  Sealed  |  handler  |  Object.freeze({ n: NUM })
    value({ n: NUM, fixed: true })  |  value({ fixed: true, n: NUM })`,
  ITEM: `GET  |  GET  |  GET  |  GET  |  GET?.next  |  (GET ?? GET)`,
  SOURCE: `ITEM  |  ITEM  |  ITEM  |  ITEM  |  TAKE  |  TAKE  |  NEW  |  NEW  |  NEW  |  (ITEM ?? NEW)
    ({ ...ITEM, n, fixed: false })  |  ({ n, next: ITEM })  |  structuredClone(ITEM)`,
  // These change `x`.
  TOUCH: `x.n = n;  |  x.n = ((x.n ?? 0) + 1) % 3;  |  x.n = ((x.n ?? 0) + 1) % 3;  |  x.n = 2;  |  x.tag = 1;
    delete x.tag;  |  { const was = x.n; delete x.n; x.n = was; }  |  (x.list ??= []).length ||= 1;
    x.next = ITEM;  |  x.next = x;  |  x.next = NEW;  |  delete x.next;  |  x.root = s;  |  x.root = s;
    { const y = ITEM; if (y && !y.fixed) { x.next = y; y.next = x; } }  |  if (x.root) x.root.n = n;
    x.bump?.();  |  x.bump?.().bump();  |  x.twice = n;  |  Object.freeze(x);  |  Object.freeze(x);  |  Object.seal(x);
    x.colour = Red;  |  x.colour = Blue;  |  x[Red] = n;  |  x.n = -0;  |  x.tag = NaN;  |  x.message = 'other';
    Object.assign(x, { tag: 1, n });`,
  // Small whole numbers.
  NUMBER: `READ  |  READ  |  READ  |  (ITEM?.n ?? 3)  |  (ITEM?.n ?? 3)  |  Number(ITEM === ITEM)  |  Number(ITEM === ITEM)
    ((x) => (x ? Number(HAS) : 2))(ITEM)  |  ((x) => (x ? Number(HAS) : 2))(ITEM)
    ((x) => (x ? Number(ABOUT) : 2))(ITEM)  |  ((x) => (x ? Number(ABOUT) : 2))(ITEM)`,
  ABOUT: `'tag' in x  |  x.list?.length ?? 0  |  Object.keys(x).indexOf('n') + 1  |  x.next === x  |  x.next?.next === x
    x.root === s  |  x.root?.n ?? 0  |  x instanceof Cell  |  x instanceof Wide  |  x.twice ?? 0  |  Object.isFrozen(x)
    x === Idle  |  x === Twin  |  x.next === Idle  |  [Busy, Sealed, handler].indexOf(x) + 1  |  x.colour === Red
    x[Red] ?? 0  |  Object.is(x.n, -0)  |  Object.getPrototypeOf(x) === null  |  x instanceof Error
    x.message?.length ?? 0  |  x === value({ n: 0, fixed: true })  |  x === handler && x()`,
});

const ARRAY = {
  MAKE: '[]  |  []  |  [NEW]  |  [NEW, NEW]  |  [NEW, NEW]  |  Array(2).fill(NEW)  |  [, NEW]',
  GET: '$[0]  |  $[0]  |  $[1]  |  $.at(-1)  |  $.find((e) => e?.n === NUM)',
  TAKE: '$.shift()  |  $.pop()  |  $.splice(BIT, 1)[0]',
  PUT: `if ($.length < 3) $.push(x);  |  if ($.length < 3) $.push(x);  |  if ($.push(x) > 2) $.shift();  |  $[BIT] = x;
    $[n] = x;  |  if ($.length < 3) $.unshift(x);  |  $.fill(x);  |  $.splice(BIT, 1, x);  |  $ = [...$, x].slice(-2);
    if (!$.includes(x) && $.length < 3) $.push(x);  |  $ = $.filter((e) => e !== x);
    if ($.includes(x)) $.splice($.indexOf(x), 1);`,
  CHANGE: `$.reverse();  |  $.sort((a, b) => (b.n ?? 0) - (a.n ?? 0));  |  delete $[BIT];  |  $.length = n;
    $.copyWithin(0, 1);  |  [$[0], $[1]] = [$[1], $[0]];  |  $.shift();  |  Object.freeze($);`,
  HAS: '$.includes(x)  |  $.indexOf(x) + 1  |  $.lastIndexOf(x) + 1  |  $.some((e) => e === x)',
  READ: `$.length  |  Number(BIT in $)  |  Number($[0] === $[1])  |  digest($)  |  new Set($).size  |  Object.keys($).length
    Number(Object.isFrozen($))`,
  ALL: '$',
  COPY: '[...$]  |  $.slice()  |  $.map((e) => e)  |  $.concat()  |  $.toReversed()  |  structuredClone($)',
};

const MAP = {
  MAKE: `new Map()  |  new Map()  |  new Map([[KEY, NEW]])  |  new Map([['b', NEW], ['a', NEW]])`,
  ADD: `$.set('abc'[n], x);`,
  GET: '$.get(KEY)  |  $.get(KEY)  |  $.values().next().value  |  [...$.values()].at(-1)',
  TAKE: '((k) => [$.get(k), $.delete(k)][0])(KEY)',
  PUT: `$.set(NAME, x);  |  $.set(NAME, x);  |  { const k = NAME; $.delete(k); $.set(k, x); }  |  $.set('a', x).set('b', x);
    if ($.size === 2) $.delete($.keys().next().value); $.set(NAME, x);`,
  CHANGE: `$.delete(NAME);  |  $.clear();  |  { const k = NAME, e = $.get(k); if ($.delete(k)) $.set(k, e); }
    for (const [k, e] of $) if (e.n === n) $.delete(k);  |  $ = new Map([...$].reverse());
    { let left = 2; for (const [k, e] of $) if (left-- > 0) { $.delete(k); $.set(k, e); } }`,
  HAS: '$.get(KEY) === x  |  [...$.values()].indexOf(x) + 1',
  READ: `$.size  |  Number($.has(KEY))  |  Number($.get('a') === $.get('b'))  |  spell($.keys())  |  digest($.values())`,
  ALL: '$.values()',
  COPY: 'new Map($)  |  structuredClone($)',
};

/**
 * By kind of holder: how to MAKE one, GET an item, TAKE one out, PUT `x` in, CHANGE it otherwise, ask if it HAS `x`,
 * READ a number from it, list ALL its items and COPY it. To ADD for each `n` in another order changes nothing but order.
 */
export const HOLDERS: Record<string, Record<string, string[]>> = {
  reference: rules({
    MAKE: 'undefined  |  NEW  |  NEW',
    GET: '$',
    TAKE: '[$, ($ = undefined)][0]',
    PUT: '$ = x;  |  $ = x;  |  $ ??= x;',
    CHANGE: '$ = undefined;  |  $ = NEW;  |  $ = $?.next;',
    HAS: '$ === x',
    READ: '($?.n ?? 3)',
  }),
  array: rules(ARRAY),
  line: rules({
    ...ARRAY,
    MAKE: 'new Line()  |  Line.of(NEW, NEW)',
    GET: `${ARRAY.GET}  |  $.head  |  $.head`,
    CHANGE: `${ARRAY.CHANGE}  |  $.rotate?.();  |  $.rotate?.();`,
    READ: `${ARRAY.READ}  |  Number($ instanceof Line)`,
  }),
  record: rules({
    MAKE: '({})  |  ({})  |  ({ a: NEW, b: NEW })  |  ({ b: NEW, a: NEW })  |  ({ a: NEW })  |  Object.create(null)',
    ADD: `$['abc'[n]] = x;`,
    GET: '$[KEY]  |  $.a  |  $.b  |  Object.values($)[0]',
    TAKE: '((k) => [$[k], delete $[k]][0])(KEY)',
    PUT: `$[NAME] = x;  |  $[NAME] = x;  |  $[NAME] ??= x;  |  { const k = NAME; delete $[k]; $[k] = x; }  |  $.a = $.b = x;
      $ = { ...$, [NAME]: x };  |  $ = { [NAME]: x, ...$ };  |  Object.assign($, { b: x });`,
    CHANGE: `delete $[NAME];  |  [$.a, $.b] = [$.b, $.a];  |  { const e = $.a; delete $.a; $.a = e; }  |  Object.freeze($);
      for (const k in $) { delete $[k]; break; }  |  $ = Object.fromEntries(Object.entries($).reverse());`,
    HAS: '$[KEY] === x  |  Object.values($).indexOf(x) + 1',
    READ: 'Number(KEY in $)  |  Number($.a === $.b)  |  spell(Object.keys($))  |  digest(Object.values($))',
    ALL: 'Object.values($)',
    COPY: '({ ...$ })  |  ({ a: $.a, b: $.b })  |  structuredClone($)',
  }),
  map: rules(MAP),
  recent: rules({
    ...MAP,
    MAKE: `new Recent()  |  new Recent([['a', NEW], ['b', NEW]])`,
    CHANGE: `${MAP.CHANGE}  |  $.touch?.(NAME);  |  $.touch?.(NAME);  |  $.touch?.('a');`,
    READ: `${MAP.READ}  |  ($.hits ?? 2)  |  Number($ instanceof Recent)`,
  }),
  set: rules({
    MAKE: 'new Set()  |  new Set()  |  new Set([NEW])  |  new Set([NEW, NEW])',
    ADD: 'if ($.size < 3) $.add(x);',
    GET: '$.values().next().value  |  [...$].at(-1)  |  [...$].find((e) => e.n === NUM)',
    PUT: `if ($.size < 3) $.add(x);  |  if ($.size < 3) $.add(x);  |  $.delete(x);  |  if (!$.delete(x) && $.size < 3) $.add(x);
      if ($.delete(x)) $.add(x);`,
    CHANGE: '$.clear();  |  { const [first] = $; $.delete(first); }  |  $.forEach((e) => e.n === n && $.delete(e));',
    HAS: '$.has(x)',
    READ: '$.size  |  digest($)',
    ALL: '$',
    COPY: 'new Set($)  |  new Set([...$].reverse())  |  structuredClone($)',
  }),
  byItem: rules({
    MAKE: 'new Map()  |  new Map([[NEW, NEW]])',
    ADD: 'if ($.size < 3) $.set(x, { n });',
    GET: '$.keys().next().value  |  [...$.values()].at(-1)',
    PUT: `if ($.size < 3) $.set(x, { n });  |  if ($.size < 3) $.set(x, x);  |  $.delete(x);
      if ($.size < 3) $.set(x, ITEM ?? x);  |  { const e = $.get(x); if ($.delete(x)) $.set(x, e); }`,
    CHANGE: '$.clear();  |  $.delete($.keys().next().value);',
    HAS: '$.has(x)  |  $.get(x)?.n ?? 3  |  $.get(x) === x',
    READ: '$.size  |  digest($.keys())',
    ALL: '$.keys()',
    COPY: 'new Map($)  |  structuredClone($)',
  }),
  names: rules({
    MAKE: `new Set()  |  new Set(['b', 'a'])`,
    ADD: `$.add('abc'[n]);`,
    CHANGE: `$.add(NAME);  |  $.add(NAME);  |  $.add(NAME);  |  $.delete(NAME);  |  { const k = NAME; $.delete(k); $.add(k); }
      $.delete($.values().next().value);  |  $.add(Red);  |  $.add(Blue);  |  $.add(-0).add(NaN);`,
    READ: '$.size  |  Number($.has(KEY))  |  Number($.has(Red))  |  spell($.keys())',
    COPY: 'new Set($)',
  }),
  list: rules({
    MAKE: 'I.List()  |  I.List([NEW, NEW])  |  I.Stack([NEW])',
    GET: '$.first()  |  $.last()',
    PUT: '$ = $.push(x).slice(0, 2);  |  $ = $.unshift(x).slice(0, 2);  |  $ = $.filter((e) => e !== x);',
    CHANGE: '$ = $.reverse();  |  $ = $.shift();',
    HAS: '$.includes(x)  |  $.indexOf(x) + 1',
    READ: '$.size  |  digest($)',
    ALL: '$',
  }),
  persistentMap: rules({
    MAKE: 'I.Map()  |  I.Map({ b: NEW, a: NEW })  |  I.OrderedMap()',
    ADD: `$ = $.set('abc'[n], x);`,
    GET: '$.get(KEY)  |  $.first()',
    PUT: '$ = $.set(NAME, x);',
    CHANGE: '$ = $.delete(NAME);',
    HAS: '$.includes(x)',
    READ: '$.size  |  spell($.keys())',
    ALL: '$.values()',
  }),
  persistentSet: rules({
    MAKE: 'I.Set()  |  I.OrderedSet([NEW])',
    GET: '$.first()',
    PUT: 'if ($.size < 3) $ = $.add(x);  |  $ = $.has(x) ? $.delete(x) : $.take(2).add(x);',
    CHANGE: '$ = $.rest();',
    HAS: '$.has(x)',
    READ: '$.size  |  digest($)',
  }),
  values: rules({
    MAKE: 'new ValueSet()  |  new Bag()  |  new ValueSet([{ n: 1, fixed: true }])  |  new Bag([{ n: 0, fixed: true }])',
    GET: '$.filter(() => true)[0]  |  [...$].at(-1)',
    PUT: 'if ($.size < 3) $.add({ n: x.n, fixed: true });  |  $.delete({ fixed: true, n: x.n });',
    CHANGE: `if ($.size < 3) $.add({ fixed: true, n });  |  $.delete({ n, fixed: true });  |  $.clear();
      for (const e of $) if ($.delete(e)) $.add({ n: ((e.n ?? 0) + 1) % 3, fixed: true });`,
    HAS: '$.has({ n: x.n, fixed: true })',
    READ: '$.size  |  digest($)  |  Number($.some((e) => e.n === NUM))  |  ($.count?.({ n: 0, fixed: true }) ?? 0)',
    ALL: '$',
    COPY: 'new ValueSet($)  |  new Bag($)',
  }),
  byValue: rules({
    MAKE: 'new ValueMap()  |  new ValueMap([[[1], NEW], [[0], NEW]])',
    GET: '$.get([NUM])  |  $.values().next().value',
    PUT: '$.set([n], x);  |  $.set([NUM], x);  |  $.set({ b: 1, a: n }, x);',
    CHANGE: '$.delete([n]);  |  $.delete({ a: n, b: 1 });',
    HAS: '$.get([NUM]) === x',
    READ: '$.size  |  digest($.values())',
    ALL: '$.values()',
    COPY: 'new ValueMap($)',
  }),
  date: rules({
    MAKE: 'new Date(0)  |  new Date(1)',
    CHANGE: '$.setTime(n);  |  $.setUTCMilliseconds(($.getTime() + 1) % 3);  |  $ = new Date(n);',
    READ: '$.getTime()  |  Number($ > new Date(0))',
    COPY: 'new Date($)  |  structuredClone($)',
  }),
  views: rules({
    MAKE: `((all) => ({ all, tail: all.subarray(1), word: new Uint16Array(all.buffer) }))(Uint8Array.of(0, 255))
      ({ all: new Uint8Array(2), tail: new Int8Array(1), word: Float64Array.of(-0) })
      ({ all: new Uint8Array(2), tail: new Uint8Array(1), word: new Uint16Array(1) })`,
    CHANGE: `$.all[BIT] = n;  |  $.tail[0] = ($.tail[0] + 1) % 3;  |  $.word[0] = 256 * n;  |  $.all.reverse();  |  $.all.fill(n);
      $.tail = $.all.subarray(BIT);  |  $.tail = $.all.slice(1);  |  new DataView($.all.buffer).setUint8(1, n);`,
    READ: '$.all[1]  |  Math.abs($.tail[0])  |  ($.word[0] >> 8)  |  Number($.all.buffer === $.tail.buffer)',
    COPY: '({ all: $.all, tail: $.tail.slice(), word: $.word })  |  structuredClone($)',
  }),
};

/** Where a holder may lie below its field: how to reach it, and what the field then starts as. */
export const NESTINGS = [
  ['$', '$'],
  ['$', '$'],
  ['$', '$'],
  ['$', '$'],
  ['$.inner', '{ inner: $ }'],
  ['$[1]', '[0, $]'],
  ["$.get('k').inner", "new Map([['k', { inner: $ }]])"],
];
