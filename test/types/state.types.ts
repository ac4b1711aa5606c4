import {
  always,
  type CheckResult,
  check,
  defineModel,
  defineSpec,
  Invariant,
  type Model,
  noDeadlock,
  type Spec,
  sometimes,
} from 'everypath';
import { List } from 'immutable';
import { expectTypeOf } from 'vitest';

// The state is inferred from its first value, with no annotation.
const plain = defineModel({
  state: { count: 0, ready: false, seen: new Set<string>(), log: List<number>() },
  actions: [
    {
      name: 'go',
      when: (s) => expectTypeOf(s.ready).toEqualTypeOf<boolean>(),
      run: (s, step) => {
        expectTypeOf(s).toEqualTypeOf<{ count: number; ready: boolean; seen: Set<string>; log: List<number> }>();
        // @ts-expect-error: no such field
        s.cuont = 1;
        // @ts-expect-error: the wrong type
        s.count = 'one';
        // @ts-expect-error: a string is not a list of choices
        step.choose('ab');
      },
    },
    [[{ name: 'nested', run: (s) => void expectTypeOf(s.count).toEqualTypeOf<number>() }]],
  ],
  invariants: [
    always('a', (s) => expectTypeOf(s.count).toEqualTypeOf<number>()),
    sometimes('b', (s) => expectTypeOf(s.seen).toEqualTypeOf<Set<string>>()),
    noDeadlock((s) => expectTypeOf(s.ready).toEqualTypeOf<boolean>()),
    // @ts-expect-error: no such field
    always('d', (s) => s.cuont),
  ],
});
expectTypeOf(check(plain)).toEqualTypeOf<Promise<CheckResult>>();

// So it is from several initial states.
defineModel({
  states: [{ n: 0 }, { n: 1 }],
  actions: [{ name: 'go', run: (s) => void expectTypeOf(s).toEqualTypeOf<{ n: number }>() }],
  invariants: [always('a', (s) => expectTypeOf(s.n).toEqualTypeOf<number>()), noDeadlock()],
});

// TypeScript types the callback of `map` or `Array.from` before it looks at `state`, so there the type is named once.
type Workers = { busy: boolean[] };

defineModel<Workers>({
  state: { busy: [false, false] },
  actions: [0, 1].map((i) => ({ name: `go(${i})`, run: (s) => void expectTypeOf(s).toEqualTypeOf<Workers>() })),
  invariants: [0, 1].map((i) => always(`idle(${i})`, (s) => expectTypeOf(s).toEqualTypeOf<Workers>())),
});

// With parameters the model's state is inferred too, and `defineSpec` or typed parameters carry it into the callbacks.
type Counter = Model<{ n: number }, { limit: number }>;

const bare = defineModel({ limit: 2 }, ({ limit }) => ({
  state: { n: 0 },
  actions: [{ name: 'add', when: (s) => s.n < limit, run: (s) => void s.n++ }],
  invariants: [always('small', (s) => s.n < 3)],
}));
expectTypeOf(bare).toEqualTypeOf<Counter>();

const wrapped = defineModel({ limit: 2 }, ({ limit }) =>
  defineSpec({
    state: { n: limit },
    actions: [{ name: 'add', run: (s) => void expectTypeOf(s).toEqualTypeOf<{ n: number }>() }],
    // @ts-expect-error: no such field
    invariants: [always('small', (s) => s.m < 3)],
  }),
);
expectTypeOf(wrapped).toEqualTypeOf<Counter>();

defineModel({ limit: 2 }, ({ limit }: { limit: number }) => ({
  state: { n: limit },
  actions: [{ name: 'add', run: (s) => void expectTypeOf(s).toEqualTypeOf<{ n: number }>() }],
}));

defineModel<{ limit: number }, Workers>({ limit: 2 }, ({ limit }) => ({
  state: { busy: Array(limit).fill(false) },
  actions: [{ name: 'add', run: (s) => void expectTypeOf(s).toEqualTypeOf<Workers>() }],
}));

// Parameters take their defaults' types, and `Spec` names the state.
defineModel({ size: 2, strict: false, label: 'x' }, (params): Spec<Workers> => {
  expectTypeOf(params).toEqualTypeOf<{ size: number; strict: boolean; label: string }>();
  return {
    state: { busy: Array(params.size).fill(false) },
    actions: Array.from({ length: params.size }, (_, i) => [
      {
        name: `go(${i})`,
        when: (s) => expectTypeOf(s).toEqualTypeOf<Workers>(),
        run: (s) => void expectTypeOf(s).toEqualTypeOf<Workers>(),
      },
    ]),
    invariants: [always('a', (s) => expectTypeOf(s).toEqualTypeOf<Workers>())],
  };
});

// @ts-expect-error: no such parameter
defineModel({ size: 2 }, ({ sise }) => ({ state: { sise }, actions: [] }));

// A declared state keeps its unions, and so do choices.
type State = { phase: 'idle' | 'busy'; inbox: { to: number }[]; owners: Set<string> };

defineModel(
  {},
  (): Spec<State> => ({
    state: { phase: 'idle', inbox: [], owners: new Set() },
    actions: [
      {
        name: 'go',
        run: (s, step) => {
          s.phase = step.choose(['idle', 'busy']);
          expectTypeOf(step.choose(['a', 1])).toEqualTypeOf<'a' | 1>();
          expectTypeOf(step.choose(s.inbox)).toEqualTypeOf<{ to: number }>();
          expectTypeOf(step.choose(s.owners)).toEqualTypeOf<string>();
          s.inbox.push(step.choose([{ to: 1 }, { to: 2 }]));
          s.inbox = step.choose([[], [{ to: 1 }]]);
          // @ts-expect-error: one of these is no phase
          s.phase = step.choose(['idle', 'bsuy']);
          // @ts-expect-error: not a list
          step.choose(3);
        },
      },
    ],
    invariants: [
      always('a', (s) => expectTypeOf(s).toEqualTypeOf<State>()),
      // @ts-expect-error: no such phase
      always('b', (s) => s.phase !== 'bsuy'),
      // @ts-expect-error: a property of another model
      always('c', (s: { other: number }) => s.other > 0),
    ],
  }),
);

// @ts-expect-error: an action needs a name
defineModel({ state: { n: 0 }, actions: [{ run: () => {} }] });
// @ts-expect-error: the guard is called `when`
defineModel({ state: { n: 0 }, actions: [{ name: 'go', guard: () => true, run: () => {} }] });
// @ts-expect-error: a bare predicate is no property
defineModel({ state: { n: 0 }, actions: [], invariants: [() => true] });
// @ts-expect-error: no such option
check(plain, { maxState: 1 });

// A chosen literal keeps its words, and its arrays fit those of the state.
defineModel<{ job: { kind: 'read' | 'write'; keys: string[] } }>({
  state: { job: { kind: 'read', keys: [] } },
  actions: [
    {
      name: 'pick',
      run: (s, step) => {
        const job = step.choose([{ kind: 'write', keys: ['a'] }]);
        s.job = job;
        const anyOf = <Value>(values: Value[]): Value => step.choose(values);
        expectTypeOf(step.choose(anyOf<unknown[]>([[]]))).toBeUnknown();
      },
    },
  ],
});

export class Untyped extends Invariant {
  tick_cb(): void {
    this.cover(this.model.phase);
  }
}
