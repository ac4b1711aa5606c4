import { capabilitiesOf } from '../../lab/target/capabilities.js';
import type { Variables } from '../../lab/target/env.js';
import type { Target } from '../../lab/target/target.js';
import type { KnownDefect } from '../files/config.js';
import type { Mistakes } from '../files/document.js';
import { whyLeftOut } from '../files/filter.js';
import type { Project } from '../files/project.js';
import type { Scenario } from '../files/scenario.js';
import type { Status } from '../statuses.js';
import { type Plan, planOf } from './plan.js';
import { needsOf, whyLacking } from './requirements.js';
import { Lacking } from './variables.js';

interface Entry {
  scenario: Scenario;
  defect?: KnownDefect;
}

export type Selected = Entry & { plan: Plan; attempts: number };
export type Skipped = Entry & { status: Status; reason: string };
export type Choice = Selected | Skipped;

function defectOf({ scenario_id, known_defect_id, tags }: Scenario, defects: KnownDefect[]): KnownDefect | undefined {
  const matching = defects.filter(
    ({ id, matching }) =>
      id.toLowerCase() === known_defect_id?.toLowerCase() ||
      matching.scenario_ids.includes(scenario_id.toLowerCase()) ||
      (matching.tags.length > 0 && matching.tags.every((tag) => tags.includes(tag))),
  );
  return matching.find(({ policy }) => policy === 'do-not-run') ?? matching[0];
}

function choose(
  scenario: Scenario,
  { suite, profile, defects }: Project,
  target: Target,
  variables: Variables,
): Choice {
  const { enabled, implementation_status, implementation_reason, requires } = scenario;
  const defect = defectOf(scenario, defects);
  const skip = (status: Status, reason: string): Skipped => ({ scenario, defect, status, reason });
  const capabilities = capabilitiesOf(target);
  const firstLack = (names: string[]): string | undefined =>
    names.map((name) => whyLacking(name, capabilities, profile)).find(Boolean);

  if (!enabled) return skip('SKIPPED_SELECTION', 'the scenario is disabled');
  if (implementation_status === 'UNSUPPORTED_PRODUCT_SCOPE') {
    return skip(implementation_status, implementation_reason || 'the product does not claim to do this');
  }
  if (implementation_status === 'CAPABILITY_GATED')
    return skip('SKIPPED_CAPABILITY', implementation_reason || 'its catalog says that it waits for a capability');
  const leftOut = whyLeftOut(scenario, suite);
  let lack = firstLack(requires);
  let plan: Plan | undefined;
  try {
    // One that is left out may use variables that this machine has no need to set.
    if (implementation_status === 'EXECUTABLE' && !lack && !leftOut)
      plan = planOf(scenario, variables, target.applications);
  } catch (error) {
    if (!(error instanceof Lacking)) throw error;
    lack = error.message;
  }
  lack ??= plan && firstLack(needsOf(plan));
  if (lack) return skip('SKIPPED_CAPABILITY', lack);
  if (leftOut) return skip('SKIPPED_SELECTION', leftOut);
  if (defect?.policy === 'do-not-run') return skip('BLOCKED_BY_KNOWN_DEFECT', defect.reason);
  if (!plan) return skip('NOT_IMPLEMENTED', implementation_reason ?? '');
  return { scenario, defect, plan, attempts: Math.max(scenario.repeats ?? 1, suite.execution.repeats) };
}

/** Decides the whole catalog, and so finds every mistake in what will run, before any of it does. */
export const select = (project: Project, target: Target, variables: Variables, mistakes: Mistakes): Choice[] =>
  project.scenarios.flatMap((scenario) => mistakes.attempt(() => choose(scenario, project, target, variables)) ?? []);
