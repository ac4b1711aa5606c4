// Threads that mostly keep to their own fields, so that there is much to prune and a few races to miss.
import { type Blueprint, graphOf } from '../../differential/blueprint.js';
import { Rng } from '../../differential/rng.js';
import { type Exploration, withoutOrder } from '../../oracle/graph.js';

function threadsOf(rng: Rng, loops: number): Blueprint {
  const threads = 2 + rng.below(3);
  const value = () => rng.below(3);
  const shared = () => `s.x[${rng.below(3)}]`;
  const anyThread = () => rng.below(threads);
  const key = () => rng.pick(["'a'", "'b'", "'c'"]);
  const queue = () => rng.pick(['s.q', 's.r']);

  const test = (): string =>
    rng.oneOf(
      () => `${shared()} === ${value()}`,
      () => `${shared()} !== ${value()}`,
      () => `s.pc[${anyThread()}] === ${value()}`,
      () => `s.own[${anyThread()}] === ${value()}`,
      () =>
        rng.pick([
          `${queue()}.length > 0`,
          `${queue()}[0] === ${value()}`,
          `s.set.has(${key()})`,
          `!s.set.has(${key()})`,
          `s.map.get(${key()}) === ${value()}`,
          `s.set.size === ${value()}`,
          `s.x[s.own[${anyThread()}]] === ${value()}`,
        ]),
    );
  const conjunction = (most: number) => rng.several(2, most, test).join(' && ');

  const statement = (own: string): string => {
    const list = queue();
    const source = () => rng.pick([own, '1', '2']);
    return rng.oneOf(
      () => `${own} = (${own} + 1) % 3;`,
      () => `${shared()} = ${rng.pick([own, '0', '1', '2'])};`,
      () => `${own} = ${shared()};`,
      () => `s.x[${own}] = ${value()};`,
      () => `if (${test()}) ${rng.pick([own, shared()])} = ${1 + rng.below(2)};`,
      () =>
        rng.pick([
          `${own} = step.choose([1, 2]);`,
          `if (step.choose([true, false])) ${shared()} = ${source()};`,
          `${own} = step.choose([0, 1].filter((i) => s.x[i] === 0));`,
          `if (step.choose([true, false])) { if (!(${test()})) step.choose([]); ${own} = 2; }`,
        ]),
      () => rng.pick([`if (${list}.length < 2) ${list}.push(${source()});`, `${own} = ${list}.shift() ?? 0;`]),
      () =>
        rng.pick([
          `s.set.add(${key()});`,
          `s.set.delete(${key()});`,
          `s.map.set(${key()}, ${source()});`,
          `${own} = s.map.get(${key()}) ?? 0;`,
          `if (s.fixed.length < 2) s.fixed.push(${own}); else ${own} = s.fixed[1];`,
        ]),
      () => rng.pick([`step.emit('seen', ${own});`, `step.emit('look');`, `if (${conjunction(2)}) step.emit('bad');`]),
    );
  };

  const actions = Array.from({ length: threads }, (_, thread) => {
    const length = 1 + rng.below(3);
    const isLoop = rng.percent(loops);
    const stepAt = (at: number, name: string) => ({
      name,
      // The label is a lie at times, and must not matter.
      process: `p${rng.percent(80) ? thread : anyThread()}`,
      when: rng.percent(25)
        ? [`s.pc[${thread}] === ${at}`].toSpliced(rng.below(2), 0, ...rng.several(1, 2, test))
        : [`s.pc[${thread}] === ${at}`],
      run: [
        ...rng.several(0, 2, () => statement(`s.own[${thread}]`)),
        `s.pc[${thread}] = ${isLoop && at === length - 1 ? rng.below(length) : at + 1};`,
      ],
    });
    const steps = Array.from({ length }, (_, at) => stepAt(at, `t${thread}s${at}`));
    return rng.percent(25) ? [...steps, stepAt(rng.below(length), `t${thread}else`)] : steps;
  }).flat();
  if (rng.percent(loops / 2)) {
    actions.push({ name: 'handler', process: 'h', when: rng.several(0, 1, test), run: [statement('s.own[0]')] });
  }

  const report = (when: string) => `if (${when}) this.reportViolation(new Violation(this, 'caught'));`;
  const classes = [
    { name: 'Assertion', state: '0', callbacks: [{ header: 'bad_cb()', body: [report('true')] }] },
    rng.percent(50) && {
      name: 'Order',
      state: '{ last: 0, all: new Set() }',
      callbacks: [
        {
          header: 'seen_cb(n)',
          body: [
            report(`this.state.last === ${value()} && n === ${value()}`),
            rng.pick(['this.state.last = n;', 'this.state.all.add(n);']),
          ],
        },
        { header: 'look_cb()', body: ['const s = this.model;', report(`this.state.all.has(1) || ${conjunction(2)}`)] },
      ],
    },
    rng.percent(30) && {
      name: 'AtEnd',
      state: '0',
      callbacks: [{ header: 'path_end_cb(s, cached)', body: [report(`!cached && ${conjunction(2)}`)] }],
    },
    rng.percent(10) && {
      name: 'After',
      state: '0',
      callbacks: [
        { header: 'transition_end_cb(s, name)', body: [report(`name === '${rng.pick(actions).name}' && ${test()}`)] },
      ],
    },
  ].filter((each) => each !== false);

  const zeros = `[${Array(threads).fill(0)}]`;
  const start = (first: number) => [
    `pc: ${zeros}, own: ${zeros}, x: [${first}, 0, 0]`,
    'q: [], r: [], fixed: [0], set: new Set(), map: new Map()',
  ];
  return {
    declarations: [],
    states: rng.percent(10) ? [start(0), start(rng.below(2))] : [start(0)],
    actions,
    properties: [
      ...rng.several(0, 2, (n) => `always('always${n}', (s) => !(${conjunction(3)}))`),
      ...(rng.percent(30) ? [`sometimes('sometimes', (s) => ${conjunction(2)})`] : []),
      ...(rng.percent(30) ? [`noDeadlock((s) => ${test()} || ${test()})`] : []),
    ],
    classes,
  };
}

/** Walks every path that does not meet itself. It gives nothing if that takes more than `limit` steps. */
export function countPaths({ nodes, starts }: Exploration, limit: number) {
  const onPath = new Uint8Array(nodes.length);
  const counts = { steps: 0, executions: 0, isCyclic: false };
  const visit = (at: number): void => {
    counts.isCyclic ||= onPath[at] === 1;
    if (onPath[at] || ++counts.steps > limit) return;
    if (nodes[at].edges.length === 0) counts.executions++;
    onPath[at] = 1;
    for (const { to } of nodes[at].edges) visit(to);
    onPath[at] = 0;
  };
  for (const start of new Set(starts.map(({ to }) => to))) visit(start);
  return counts.steps > limit ? undefined : counts;
}

/** A model and its whole graph. `loops` is the percentage of threads that never end; `maxSteps` is for `countPaths`. */
export function generate(seed: number, { loops, maxStates, maxSteps = 0, design = threadsOf }) {
  for (const rng = new Rng(seed); ; ) {
    const blueprint = design(rng, loops);
    const ordered = graphOf(blueprint, maxStates);
    if (!ordered.complete) continue;
    // These threads never look at the order of their set or their map.
    const graph = withoutOrder(ordered);
    if (graph.nodes.length < 6) continue;
    const paths = countPaths(graph, maxSteps);
    if (paths || maxSteps === 0) return { blueprint, graph, paths };
  }
}
