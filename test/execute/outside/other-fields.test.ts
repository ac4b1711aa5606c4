// What is remembered outside the explored state is neither restored nor hashed, so a search would miss the violation.
import { always, check, defineModel, Invariant } from 'everypath';
import * as I from 'immutable';
import { expect, it } from 'vitest';

const knock = (invariant) =>
  check(defineModel({ state: {}, actions: [{ name: 'knock', run: (_, step) => step.emit('knock') }] }), {
    invariants: [invariant],
  });

class InTypedArray extends Invariant {
  memory = new Int32Array(1);
  knock_cb() {
    this.memory[0]++;
  }
}
class InDate extends Invariant {
  memory = new Date(0);
  knock_cb() {
    this.memory.setTime(this.memory.getTime() + 1);
  }
}
class InPrivateSet extends Invariant {
  #memory = new Set();
  knock_cb() {
    if (this.#memory.size < 100) this.#memory.add(this.#memory.size);
  }
}
class ThroughMethod extends Invariant {
  #memory = 0;
  bump() {
    return ++this.#memory;
  }
  knock_cb() {
    this.bump();
  }
}
class ThroughPrivateMethod extends Invariant {
  #memory = 0;
  knock_cb() {
    this.#bump(1);
  }
  #bump(by) {
    if (by > 1) {
      this.#bump(by - 1);
    }
    this.#memory = this.#memory + 1;
  }
}
class Inherited extends ThroughPrivateMethod {}

it.each([InTypedArray, InDate, InPrivateSet, ThroughMethod, ThroughPrivateMethod, Inherited])(
  'refuses the write of %o',
  async (kind) => {
    expect((await knock(kind)).error?.message).toMatch(
      new RegExp(`wrote to ${kind.name}\\.#?memory, outside its state`),
    );
  },
);

it('accepts private fields that are set up beforehand and only read', async () => {
  class Configured extends Invariant {
    state = { seen: I.Set() };
    #known = I.Set();
    #names = new Set();
    constructor() {
      super();
      this.#learn('door');
    }
    #has(name) {
      return this.#names.has(name);
    }
    #learn(name) {
      this.#names.add(name);
    }
    knock_cb() {
      if (this.#has('door')) this.cover('known');
      this.state.seen = this.#known.add(1);
    }
  }
  expect(await knock(new Configured())).toMatchObject({
    verdict: 'pass',
    states: 2,
    coverage: { labels: { known: 2 } },
  });
});

it("refuses an action that changes the spec's own object and not its argument", async () => {
  const state = { n: 0 };
  const actions = [{ name: 'count', run: () => void state.n++ }];
  const result = await check(defineModel({ state, actions, invariants: [always('small', (s) => s.n < 2)] }));
  expect(result.error?.message).toContain('changed state.n, in an object of the initial state');
});
