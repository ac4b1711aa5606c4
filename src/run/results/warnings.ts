import { hookedPoints } from '../../execute/callbacks.js';
import { ENGINE_TEST_POINTS } from '../../model/invariant.js';
import type { Program } from '../../model/program.js';
import type { SearchOutcome } from '../../search/outcome.js';
import type { Coverage } from '../../search/result.js';
import { nearestName } from '../../support/spelling.js';

/** Signs that a model checks less than its author thinks. */
export function warningsFor(
  program: Program,
  coverage: Coverage,
  { counts, complete, untaken }: SearchOutcome,
): string[] {
  const scope = complete ? '' : ' in the part that was searched';
  const warnings = program.actions
    .filter(({ name, optional }, index) => !optional && !untaken?.has(index) && coverage.actions[name] === 0)
    .map(({ name }) => `action "${name}" was never enabled${scope}`);
  if (counts.states === counts.cutStates) warnings.push('every initial state is outside the constraint');
  const fired = [...Object.keys(coverage.testPoints), ...ENGINE_TEST_POINTS];
  for (const invariant of program.invariants) {
    const points = hookedPoints(invariant);
    if (points.length === 0)
      warnings.push(`${invariant.name} has no method whose name ends in _cb, so it checks nothing`);
    for (const point of points.filter((each) => !fired.includes(each))) {
      const nearest = nearestName(point, fired);
      warnings.push(`${invariant.name}.${point}_cb never fired${scope}; the nearest test point is "${nearest}"`);
    }
    if (complete && counts.terminalStates === 0 && points.includes('path_end')) {
      warnings.push(`${invariant.name}.path_end_cb never saw the end of a path: the model has no terminal state`);
    }
  }
  return warnings;
}
