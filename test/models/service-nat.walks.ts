import type { Adapter, AdapterStep } from 'everypath';
import fc from 'fast-check';
import model, { type State } from '../../models/router/service-nat.js';

export type Walk = { initial: State; steps: { step: AdapterStep; after: State }[] };

/** Seeded random paths of the model, taken straight from its actions. */
export function randomWalks(seed: number, count: number, length: number, params = {}): Walk[] {
  const spec = model.build({ ...model.defaults, ...params });
  const actions = (spec.actions as unknown[]).flat() as { name; when?; run }[];
  const pick = fc.noBias(fc.nat(1 << 20));
  const rng = fc.array(fc.tuple(pick, pick), { minLength: length, maxLength: length });
  return fc.sample(rng, { seed, numRuns: count }).map((throws) => {
    const state = structuredClone(spec.state) as State;
    const steps = throws.map(([forAction, forChoice]) => {
      const enabled = actions.filter((action) => action.when?.(state) ?? true);
      const action = enabled[forAction % enabled.length];
      const step: AdapterStep = { action: action.name, choices: [], events: [] };
      action.run(state, {
        choose(values) {
          step.choices.push(values[forChoice % values.length]);
          return step.choices.at(-1);
        },
        emit: (name, ...args) => step.events.push({ name, args }),
      });
      return { step, after: structuredClone(state) };
    });
    return { initial: spec.state as State, steps };
  });
}

/** Everything that the system showed, and the first step of each path at which the model said otherwise. */
export async function compare(adapter: Adapter<State, string, string>, walks: Walk[]) {
  const seen = new Set<string>();
  const departures: { path: string[]; observed: string; expected: string }[] = [];
  try {
    await adapter.setup?.({ params: {} });
    for (const { initial, steps } of walks) {
      await adapter.reset(initial);
      const path: string[] = [];
      for (const { step, after } of steps) {
        path.push(`${step.action} ${step.choices.map(String)}`.trim());
        const observed = await adapter.observe(await adapter.apply(step));
        const expected = adapter.expect(after, step);
        seen.add(observed);
        if (observed === expected) continue;
        departures.push({ path, observed, expected });
        break;
      }
    }
  } finally {
    await adapter.teardown?.();
  }
  return { seen: [...seen].sort(), departures };
}
