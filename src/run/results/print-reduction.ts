import type { CheckResult, Reduction } from '../../search/result.js';
import { counted, grouped, printable } from '../../trace/text.js';

function printPruning({ method, pruned, blocked, conflicts, note }: Reduction, transitions: number): string[] {
  const lines: string[] = [];
  if (method !== 'none') {
    const share = pruned === 0 ? 0 : Math.round((100 * pruned) / (pruned + transitions));
    const abandoned = blocked > 0 ? `; ${counted(blocked, 'path')} abandoned` : '';
    lines.push(`${method} pruned ${counted(pruned, 'transition')}, ${share}% of those met${abandoned}`);
  }
  if (note) lines.push(note);
  const fields = conflicts.map(({ field, states }) => `${printable(field)} (${grouped(states)})`);
  if (fields.length > 0) lines.push(`most conflicts: ${fields.join(', ')}`);
  return lines;
}

/** The lines of a summary that only a reduced or stateless search has. */
export function printReduction(result: CheckResult): string[] {
  const { executions, reduction, symmetry, view, verification, transitions, cutStates } = result;
  const lines = reduction ? printPruning(reduction, transitions) : [];
  if (executions !== undefined) lines.unshift(`${counted(executions, 'execution')}, with no cache`);
  if (cutStates !== undefined) lines.push(`the constraint cut ${counted(cutStates, 'state')}`);
  for (const [name, tested] of Object.entries({ symmetry, view })) {
    if (tested?.promise === 'checked') lines.push(`the ${name} was checked in full`);
    else if (tested) {
      const { statesChecked: states } = tested;
      const extent =
        states > 0 ? `checked in full for ${counted(states, 'state')} and only sampled after that` : 'only sampled';
      lines.push(`the ${name} was ${extent}, so a pass rests on its promise`);
    }
  }
  if (verification) {
    const finding = verification.agrees ? 'agrees' : 'could not confirm this';
    lines.push(`the plain search ${finding}, in ${counted(verification.plain.states, 'state')}`);
  }
  return lines.map((line) => `  ${line}`);
}
