import type { Interpreter } from '../../../execute/interpreter.js';
import type { Budget } from '../../limits.js';
import type { Stage } from '../../pipeline.js';
import type { SearchPlan } from '../../plan.js';
import { CanonicalForms } from '../symmetry/canonical-forms.js';
import { SymmetryCheck } from '../symmetry/check.js';
import { Symmetry } from '../symmetry/places.js';
import { CanonicalStage } from './stage.js';
import { ViewCheck } from './view-check.js';

/** What a symmetry and a view add to a search: the test of each promise, then the fingerprints. */
export function canonicalStages(
  interpreter: Interpreter,
  budget: Budget,
  { symmetry, view, all }: SearchPlan,
): Stage[] {
  const forms = symmetry ? new CanonicalForms(new Symmetry(interpreter)) : undefined;
  const canonical = new CanonicalStage(view, forms);
  return [
    ...(forms ? [new SymmetryCheck(canonical, forms, budget)] : []),
    ...(view ? [new ViewCheck(canonical, all)] : []),
    canonical,
  ];
}
