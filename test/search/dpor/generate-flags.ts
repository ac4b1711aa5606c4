// Actions with no program counters around a queue or two. They have so few conflicts that one which is overlooked is not
// made up for by another.
import type { Blueprint } from '../../differential/blueprint.js';
import type { Rng } from '../../differential/rng.js';

export function flagsOf(rng: Rng): Blueprint {
  const queues = rng.several(1, 2, (at) => `q${at}`);
  const count = 3 + rng.below(3);
  const item = () => 1 + rng.below(2);
  const queue = () => `s.${rng.pick(queues)}`;
  const flag = () => `s.n[${rng.below(count)}] ${rng.pick(['=== 0', '=== 0', '> 0'])}`;
  const look = (q = queue()) =>
    rng.pick([
      `${q}.length > 0`,
      `${q}.length > 0`,
      `${q}[0] === ${item()}`,
      `${q}[0] === ${item()}`,
      `${q}[1] === ${item()}`,
      `${q}.length ${rng.pick(['===', '>=', '<', '!=='])} ${rng.below(3)}`,
    ]);
  const change = (own: string, q = queue()) =>
    rng.pick([
      '',
      '',
      `${q}.push(${item()});`,
      `${q}.push(${item()});`,
      `if (${own} === 2) ${q}.push(${item()});`,
      `if (${own} === 2) ${q}.push(${item()});`,
      `${q}.shift();`,
      `${q}.shift();`,
      `if (${own} === 2) ${q}.shift();`,
      rng.pick([
        `${q} = [];`,
        `${q} = [${item()}];`,
        `[s.q0, ${q}] = [${q}, s.q0];`,
        `while (${q}.length) ${q}.shift();`,
      ]),
    ]);
  const actions = Array.from({ length: count }, (_, at) => {
    const own = `s.n[${at}]`;
    const when = [`${own} < ${1 + rng.below(2)}`, ...rng.several(0, 1, flag), ...rng.several(0, 1, () => look())];
    return { name: `a${at}`, process: `p${at}`, when, run: [`${own}++;`, change(own)] };
  });
  // These do nothing but show that their guards could hold.
  const watchers = rng.several(1, 2, (at) => ({
    name: `w${at}`,
    process: `w${at}`,
    when: [flag(), look(), `!s.seen[${at}]`],
    run: [`s.seen[${at}] = true;`],
  }));
  const fields = queues.map((name) => `${name}: [${rng.several(0, 2, item)}]`);
  return {
    declarations: [],
    states: [[`n: [${Array(count).fill(0)}], seen: [false, false]`, ...fields]],
    actions: [...actions, ...watchers],
    properties: [
      ...(rng.percent(30) ? [`sometimes('sometimes', (s) => ${flag()} && ${look()})`] : []),
      ...(rng.percent(20) ? [`always('always', (s) => !(${flag()} && ${flag()} && ${look()}))`] : []),
      ...(rng.percent(20) ? [`noDeadlock((s) => ${look()})`] : []),
    ],
    classes: [],
  };
}
