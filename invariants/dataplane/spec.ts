import type { Action, Floor, Spec } from 'everypath';
import { holdingInitialState } from 'everypath/packs';
import type { Family } from './addresses.js';
import type { Protocol } from './headers.js';
import type { DataplaneTestPoints } from './points.js';
import { type DataplaneProperty, ValidConfiguration } from './properties/property.js';
import { type Call, freshMemory, type Memory, Rig } from './rig.js';
import { settingsOf } from './setting.js';
import type { Subject } from './subject.js';
import type { Move, Suite } from './suites/suite.js';

export interface DataplaneState extends Memory {
  suite: string;
  subject: unknown;
}

/** A property must be judged once for every two configurations, and this many times more. */
const VACUITY = { ratio: 0.5, min: 2 };

/** A configuration is built a piece a step, so that a large one can be sampled and a failing one shrunk. */
export function movesOf({ pieces, slots, protocols, moves }: Suite): Move[] {
  return [
    {
      name: 'add',
      when: ({ memory }) => memory.family === null && memory.pieces.length < slots,
      choices: [Object.keys(pieces)],
      run({ memory }, piece: string) {
        memory.pieces.push(piece);
        return (function* () {})();
      },
    },
    {
      name: 'configure',
      when: ({ memory }) => memory.family === null && memory.pieces.length > 0,
      choices: [['IPv4', 'IPv6'], ...(protocols ? [protocols] : [])],
      run(rig, family: string, protocol: Protocol = 'udp') {
        Object.assign(rig.memory, { family: Number(family.at(-1)) as Family, protocol });
        return rig.configure(rig.memory.pieces);
      },
    },
    ...moves.map((move) => ({ ...move, when: (rig: Rig) => rig.memory.family !== null && (move.when?.(rig) ?? true) })),
  ];
}

export const actionName = (suite: Suite, move: Pick<Move, 'name'>): string => `${move.name}(${suite.name})`;

export const propertiesOf = (suite: Suite): DataplaneProperty[] => [
  new ValidConfiguration(suite.name),
  ...suite.properties(),
];

/** For the length of the call, `subject.state` is the explored state too. */
function callOn(subject: Subject, call: Call, s: DataplaneState): unknown {
  const [initial, state] = [subject.state, s.subject];
  if (initial === undefined || !Reflect.set(subject, 'state', state)) return call(subject, state);
  try {
    return call(subject, state);
  } finally {
    if (subject.state !== state) s.subject = subject.state;
    subject.state = initial;
  }
}

function actionsOf(suite: Suite, subject: Subject): Action<DataplaneState, DataplaneTestPoints>[] {
  const settings = settingsOf(suite);
  // Held by an action, `subject.state` would be a constant, and not the initial state.
  const perform = holdingInitialState({ subject }, (call: Call, s: DataplaneState) => callOn(subject, call, s));
  return movesOf(suite).map((move) => ({
    name: actionName(suite, move),
    when: (s) => s.suite === suite.name && move.when?.(new Rig(suite, settings, s, () => {})),
    run: (s, step) => {
      const choices = (move.choices ?? []).map((values) => step.choose(values));
      const script = move.run(
        new Rig(suite, settings, s, (point, ...args) => step.emit(point, ...args)),
        ...(choices as never[]),
      );
      for (let call = script.next(); !call.done; ) call = script.next(perform(call.value, s));
    },
  }));
}

/** The spec that puts a subject through some suites, each from an initial state of its own. */
export function dataplaneSpec<State>(
  subject: Subject<State>,
  suites: readonly Suite[],
): Spec<DataplaneState, DataplaneTestPoints> {
  if (typeof subject?.process !== 'function') throw new TypeError('a subject needs a method "process"');
  const properties = suites.map(propertiesOf);
  const floors = suites.flatMap((suite, index) => {
    const per = { action: actionName(suite, { name: 'configure' }) };
    const labels = properties[index].flatMap((property) => property.labels);
    return labels.map((label): Floor => ({ name: `vacuity of ${label}`, label, per, ...VACUITY }));
  });
  return {
    name: suites.map(({ name }) => name).join(', '),
    states: suites.map(({ name }) => ({ suite: name, ...freshMemory(), subject: subject.state ?? {} })),
    actions: suites.map((suite) => actionsOf(suite, subject as Subject)),
    invariants: properties,
    floors,
  };
}
