// Seeded models that read and change their state in every ordinary way.
import { type Blueprint, bounded, type Program } from './blueprint.js';
import { counter, type Shape, scalar } from './generate-scalars.js';
import { anyShape, type ShapeOptions, TOP, wideShape } from './generate-shapes.js';
import { Rng } from './rng.js';

export interface GenerateOptions {
  /** A model with more states is given a budget of steps that keeps it to this many. */
  maxStates?: number;
  /** The most fields, actions and invariant classes that a model may have. */
  fields?: number;
  actions?: number;
  classes?: number;
  /** Whether to use the `immutable` collections. */
  immutable?: boolean;
  /** Whether the state holds nothing but scalars. */
  flat?: boolean;
  /** Whether one field takes hundreds of values. */
  wide?: boolean;
}

type Field = { name: string; shape: Shape };
const LATE = 3;

/** Writes the pieces of a model over the given fields. */
function author(rng: Rng, fields: Field[]) {
  const read = (root = 's') => {
    const { name, shape } = rng.pick(fields);
    return shape.read(`${root}.${name}`);
  };
  const rare = (value = read()) => `${value} % 3 === ${1 + rng.below(2)}`;
  const likely = () => `${read()} % 3 !== ${1 + rng.below(2)}`;
  const choice = () =>
    rng.oneOf(
      () => 'step.choose([0, 1])',
      () => 'step.choose([1, 2, 3])',
      () => 'step.choose(new Set([1, 2]))',
      () => `step.choose([0, 1, 2].filter((c) => c !== ${read()}))`,
      () => `step.choose([1, 2].slice(${read()} % 3))`,
      () => 'step.choose([1, 2].slice(step.choose([0, 1, 2])))',
      () => 'step.choose([{ pick: 1 }, { pick: 2 }]).pick',
    );

  function change({ name, shape }: Field, wide: boolean): string {
    if (!wide && rng.percent(30)) return `{ ${shape.write(`s.${name}`, `${rng.below(4)}`)} }`;
    const n = rng.name();
    const source = wide ? `(step.choose([0, 1, 2]) + ${rng.pick([0, 3, 5])})` : rng.percent(55) ? choice() : read();
    return `{ const ${n} = ${source}; ${shape.write(`s.${name}`, n)} }`;
  }

  function other(): string {
    const { name, shape } = rng.pick(fields);
    const twin = fields.find((field) => field.shape === shape && field.name !== name)?.name;
    const { item } = shape;
    const n = rng.name();
    return rng.oneOf(
      () => `step.emit('${rng.pick(['ping', 'pong'])}', ${rng.percent(70) ? read() : rng.below(3)});`,
      () => `if (${likely()}) step.emit('ping', ${choice()});`,
      () => `if (${rare()}) ${rng.pick(['return;', 'step.choose([]);'])}`,
      () => `{ const ${n} = ${read()}; if (${n} % 2 === 0) { ${shape.write(`s.${name}`, n)} } }`,
      item &&
        (() => `{ let ${n} = step.choose(s.${name}); step.emit('pong', ${item.read(n)}); ${item.write(n, '1')} }`),
      twin !== undefined && (() => `s.${name} = s.${twin};`),
      twin !== undefined && (() => `[s.${name}, s.${twin}] = [s.${twin}, s.${name}];`),
    );
  }

  function property(index: number): string {
    return rng.oneOf(
      () => `always('always${index}', (s) => !(${rng.several(1, 3, () => rare()).join(' && ')}))`,
      () => `always('always${index}', (s) => !(${rng.several(2, 3, () => rare()).join(' && ')}))`,
      () => `sometimes('sometimes${index}', (s) => ${rare()})`,
      index === 0 && (() => `noDeadlock(${rng.percent(50) ? '' : `(s) => ${likely()}`})`),
    );
  }

  function invariant(index: number, memory: Shape): Blueprint['classes'][number] {
    const boxed = rng.percent(70);
    const at = boxed ? 'this.state.memory' : 'this.state';
    const report = () => `this.reportViolation(new Violation(this, 'saw ' + ${memory.read(at)}));`;
    const statement = (model: string, n: string) =>
      rng.oneOf(
        () => `{ const n = ${n}; ${memory.write(at, 'n')} }`,
        () => `{ const n = ${read(model)}; ${memory.write(at, 'n')} }`,
        () => `if (${rare(memory.read(at))} && ${rare(rng.pick([n, read(model)]))}) ${report()}`,
        () => `this.cover('label' + ${rng.pick([n, read(model), memory.read(at)])});`,
      );
    const hook = (chance: number, header: string, model: string, n: string) =>
      rng.percent(chance) ? [{ header, body: rng.several(1, 2, () => statement(model, n)) }] : [];
    return {
      name: `Watcher${index}`,
      state: boxed ? `{ memory: ${memory.make('0')} }` : memory.make('0'),
      callbacks: [
        ...hook(80, 'ping_cb(value)', 'this.model', 'value'),
        ...hook(50, 'pong_cb(value)', 'this.model', 'value'),
        ...hook(20, 'path_start_cb(model)', 'model', '1'),
        ...hook(20, 'transition_start_cb(model, action)', 'model', 'action.charCodeAt(1)'),
        ...hook(40, 'transition_end_cb(model, action)', 'model', 'action.charCodeAt(1)'),
        ...hook(40, 'path_end_cb(model, cached)', 'model', '2').map(({ header, body }) => ({
          header,
          body: body.map((line) => `if (!cached) { ${line} }`),
        })),
      ],
    };
  }

  return { likely, rare, change, other, property, invariant };
}

/** A model of any size; `generate` is the one to call for a small one. */
export function design(seed: number, options: GenerateOptions = {}): Blueprint {
  const { immutable = true, flat = false, wide = false } = options;
  const rng = new Rng(seed);
  const declarations: string[] = [];
  const shapeOptions: ShapeOptions = { immutable, declare: (line) => declarations.push(line) };
  const shapes = rng.several(flat ? 2 : 1, options.fields ?? 3, (index) => {
    if (wide) return index === 0 ? wideShape(rng) : counter(rng, 2);
    return flat || (index > 0 && rng.percent(60)) ? scalar(rng) : anyShape(rng, TOP, shapeOptions);
  });
  if (!wide && rng.percent(20)) shapes.push(shapes[0]);
  const fields = shapes.map((shape, index) => ({ name: `f${index}`, shape }));
  const write = author(rng, fields);

  const actions = rng.several(wide ? 4 : 2, options.actions ?? 5, (index) => ({
    name: `a${index}`,
    process: `p${rng.below(3)}`,
    when: rng.percent(40) ? [rng.percent(80) ? write.likely() : write.rare()] : [],
    run: rng.several(1, 3, (position) => {
      if (position === 0 && rng.percent(70)) return write.change(fields[0], wide);
      return rng.percent(50) ? write.change(rng.pick(fields), false) : write.other();
    }),
  }));
  const states = rng.several(1, rng.percent(20) ? 3 : 1, (index) =>
    fields.map(({ name, shape }) => `${name}: ${shape.make(`${rng.percent(70) ? index : rng.below(4)}`)}`),
  );
  if (rng.percent(20)) {
    // The last action waits for a clock, so whatever shape it changes is changed only deep in the search.
    for (const state of states) state.push('clock: 0');
    actions[actions.length - 1].when.unshift(`s.clock === ${LATE}`);
    actions[0].run.push(`if (s.clock < ${LATE}) s.clock++;`);
  }
  if (!flat && rng.percent(8)) {
    rng.pick(actions).run.push(`if (${write.rare()}) { if ('extra' in s) delete s.extra; else s.extra = undefined; }`);
  }
  if (!flat && rng.percent(5)) {
    // One key takes the place of another, so the number of keys does not show the change.
    for (const state of states) state.push('tag: { on: 1 }');
    rng.pick(actions).run.push(`if (${write.likely()}) { delete s.tag.on; s.tag.off = 1; }`);
  }
  if (!wide && rng.percent(15)) {
    // Most random models can always move, so these are made to run down.
    for (const state of states) state.push('left: 2');
    for (const action of actions) action.when.push('s.left > 0');
    actions[0].run.unshift('s.left--;');
  }
  const memory = () => (flat || rng.percent(60) ? scalar(rng) : anyShape(rng, 1, shapeOptions));
  const classCount = rng.percent(50) ? 0 : (options.classes ?? 2);
  const classes = rng.several(Math.min(1, classCount), classCount, (index) => write.invariant(index, memory()));
  return { declarations, states, actions, classes, properties: rng.several(0, 2, write.property) };
}

/** A model of at most `maxStates` states, with the whole of its graph from the plain search. */
export const generate = (seed: number, options: GenerateOptions = {}): Program =>
  bounded(design(seed, options), options.maxStates ?? 150);
