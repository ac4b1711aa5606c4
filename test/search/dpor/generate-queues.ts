// Processes that talk through arrays. Most of what they do commutes, so that one use of a length, or one look at an empty
// queue, is all that orders a push and a shift.
import type { Blueprint } from '../../differential/blueprint.js';
import type { Rng } from '../../differential/rng.js';

/** Ways to hold a queue: the field, and the expression for the array. The last lies inside a larger slot. */
const HOLDERS = [
  (name, items) => [`${name}: ${items}`, `s.${name}`],
  (name, items) => [`${name}: ${items}`, `s.${name}`],
  (name, items) => [`${name}: [0, ${items}]`, `s.${name}[1]`],
  (name, items) => [`${name}: { inbox: ${items} }`, `s.${name}.inbox`],
  (name, items) => [`${name}: new Map([['k', ${items}]])`, `s.${name}.get('k')`],
];

const DECLARATIONS = [
  'const send = (queue, item) => queue.push(item);',
  'const sizeOf = (queue) => queue.length;',
  'function isEmpty(queue) { return queue.length === 0; }',
  'const CAPACITY = 2;',
];

export function queuesOf(rng: Rng, loops: number): Blueprint {
  const processes = 2 + rng.below(3);
  const oddness = rng.pick([5, 15, 40]);
  const item = () => 1 + rng.below(3);
  const held = rng.several(1, 3, (at) => rng.pick(HOLDERS)(`q${at}`, `[${rng.several(0, rng.below(3), item)}]`));
  const queues = held.map(([, queue]) => queue);
  const usually = (usual: string[], odd: string[]) => rng.pick(rng.percent(oddness) ? odd : usual);
  const comparison = () => `${rng.pick(['>', '>=', '<', '<=', '===', '!=='])} ${rng.below(4)}`;

  const test = (q = rng.pick(queues)): string =>
    rng.pick([
      `${q}.length ${comparison()}`,
      `${rng.below(3)} ${rng.pick(['<', '>=', '>', '<='])} ${q}.length`,
      `${q}[${rng.below(3)}] === ${rng.pick([item(), undefined])}`,
      `${q}.length ${rng.pick(['<', '>', '==='])} ${rng.pick([...queues.map((other) => `${other}.length`), 'CAPACITY'])}`,
      `sizeOf(${q}) ${comparison()}`,
      `${q}.at(-1) === ${item()}`,
      `${q}.includes(${item()})`,
      `${rng.pick(['', '!'])}isEmpty(${q})`,
      `s.own[${rng.below(processes)}] === ${rng.below(4)}`,
      `s.pc[${rng.below(processes)}] === ${rng.below(3)}`,
    ]);

  const ready = (q: string): string =>
    usually(
      [`${q}.length > 0`, `${q}.length > 0`, `${q}.length`, `${q}[0] !== undefined`, `!isEmpty(${q})`],
      [
        `${q}.length >= 2`,
        `${q}[0] === ${item()}`,
        `(${q}.length > 0 || ${test()})`,
        `(${q}.length > 0) === (s.pc[${rng.below(processes)}] < 2)`,
        `(s.pc[${rng.below(processes)}] === 1 ? isEmpty(${q}) : ${q}.length > 0)`,
        `(s.pc[${rng.below(processes)}] === 0 ? ${q}.length > 0 : ${q}.length < 2)`,
        `(${q}.length > 0 || s.pc[${rng.below(processes)}] > 0)`,
        `${q}.length > 0 && ${test()}`,
        'true',
      ],
    );

  const take = (q: string, own: string): string =>
    usually(
      [`${own} = ${q}.shift() ?? 0;`, `${own} = ${q}.shift() ?? 0;`, `step.emit('seen', ${q}.shift());`],
      [
        `${q}.shift(); ${own} = ${q}.length;`,
        `${q}.shift(); ${own} = ${q}[0] ?? 0;`,
        `${q}.shift(); ${own} = ${q}.shift() ?? 0;`,
        `${q}.shift(); if (${test(q)}) step.emit('bad');`,
        `${own} = ${q}.length || 3; ${q}.shift();`,
        `while (${q}.length) ${own} = ${q}.shift();`,
        `${own} = ${q}.pop() ?? 0;`,
        `${own} = ${q}[0] ?? 0; ${q}.splice(0, 1);`,
        `${q}.length = 0;`,
        `if (step.choose([true, false])) ${own} = ${q}.shift() ?? 0; else ${q}.shift();`,
      ],
    );

  const put = (q: string, own: string): string =>
    usually(
      [
        `${q}.push(${item()});`,
        `${q}.push(${own});`,
        `send(${q}, ${item()});`,
        `${q}.push(step.choose([1, 2]));`,
        `[${item()}, ${item()}].forEach((each) => ${q}.push(each));`,
      ],
      [
        `${own} = ${q}.push(${item()});`,
        `${own} = send(${q}, ${item()});`,
        `if (${q}.push(${item()}) ${comparison()}) step.emit('seen', 'long');`,
        `if (send(${q}, ${item()}) ${comparison()}) step.emit('bad');`,
        `if (${q}.length < ${rng.pick([1, 2, 'CAPACITY'])}) ${q}.push(${item()});`,
        `${q}.push(${item()}, ${item()}); ${own} = ${q}[${rng.below(4)}] ?? 0;`,
        `${q}.push(${item()}); ${own} = ${q}.shift();`,
        `${q}.push(${item()}); if (${test(q)}) ${own} = 3;`,
        `${q}.push(${q}.shift() ?? 0);`,
        `${q}.unshift(${item()});`,
      ],
    );

  const actions = Array.from({ length: processes }, (_, process) => {
    const [own, pc] = [`s.own[${process}]`, `s.pc[${process}]`];
    const [input, output] = [queues[process % queues.length], queues[(process + 1) % queues.length]];
    const action = (name, when: string[], run: string[]) => ({ name, process: `p${process}`, when, run });
    // It serves its queue for as long as anything comes.
    if (process > 0 && rng.percent(35)) {
      const relay = rng.percent(50) ? [`if (${own} > 1) { ${own}--; ${output}.push(${own}); }`] : [];
      return action(`serve${process}`, [ready(input)], [take(input, own), ...relay]);
    }
    const length = 1 + rng.below(3);
    const isLoop = rng.percent(loops);
    return Array.from({ length }, (_, at) => {
      const [from, to] = rng.percent(80) ? [input, output] : [rng.pick(queues), rng.pick(queues)];
      const takes = rng.percent(process === 0 ? 15 : 50);
      const puts = !takes || rng.percent(30);
      const guards = [
        ...(takes ? [ready(from)] : []),
        ...(puts && (isLoop || rng.percent(oddness)) ? [`${to}.length < ${rng.pick([2, 'CAPACITY'])}`] : []),
      ];
      const next = `${pc} = ${isLoop && at === length - 1 ? 0 : at + 1};`;
      const run = [...(takes ? [take(from, own)] : []), ...(puts ? [put(to, own)] : []), next];
      if (rng.percent(oddness / 2)) run.splice(rng.below(run.length), 0, "step.emit('look');");
      return action(`p${process}s${at}`, guards.toSpliced(rng.percent(85) ? 0 : 2, 0, `${pc} === ${at}`), run);
    });
  }).flat();

  const report = (when: string) => `if (${when}) this.reportViolation(new Violation(this, 'caught'));`;
  const everything = `[s.pc, s.own, ${queues}].map((list) => list.join()).join(' ')`;
  const callbacks = [
    // The labels are then the set of outcomes.
    { header: 'path_end_cb(s, cached)', body: [`if (!cached) this.cover('ended with ' + ${everything});`] },
    { header: 'seen_cb(what)', body: ["this.cover('saw ' + what);"] },
    { header: 'bad_cb()', body: [report('true')] },
    { header: 'look_cb()', body: ['const s = this.model;', `this.cover('looked: ' + (${test()}));`] },
  ];
  const zeros = `[${Array(processes).fill(0)}]`;
  return {
    declarations: DECLARATIONS,
    states: [[`pc: ${zeros}, own: ${zeros}`, ...held.map(([field]) => field)]],
    actions,
    properties: [
      ...(rng.percent(25) ? [`always('queues', (s) => !(${test()} && ${test()}))`] : []),
      ...(rng.percent(25) ? [`always('own', (s) => s.own[${rng.below(processes)}] !== ${item()})`] : []),
      ...(rng.percent(10) ? [`sometimes('sometimes', (s) => ${test()} && ${test()})`] : []),
      ...(rng.percent(25) ? [`noDeadlock((s) => ${rng.pick(queues)}.length === 0)`] : []),
    ],
    classes: [{ name: 'Outcomes', state: '0', callbacks }],
  };
}
