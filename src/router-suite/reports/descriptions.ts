// The reports that are known before anything runs: resolved-suite.json and environment-snapshot.json.
import { createRequire } from 'node:module';
import { release } from 'node:os';
import { sha256Of } from '../../lab/client/payload.js';
import type { Variables } from '../../lab/target/env.js';
import type { Target } from '../../lab/target/target.js';
import type { Project } from '../files/project.js';
import type { Choice } from '../plan/selection.js';
import { isSecretName, type Redactor } from './redact.js';

/** Secrets stay out of it, since a hash of a weak password gives the password away. */
export function hashOfVariables(env: Variables): string {
  const open = Object.entries(env).filter(([name, value]) => !isSecretName(name) && !value.includes('@'));
  return sha256Of(JSON.stringify(open.sort()));
}

export function describeChoice(choice: Choice, redactor: Redactor) {
  const { scenario_id, title, coverage_group, implementation_status, tags, requires } = choice.scenario;
  const { description, implementation_reason, parameters, mock_fixture_id } = choice.scenario;
  const decision =
    'plan' in choice
      ? {
          status: 'SELECTED',
          attempts: choice.attempts,
          ...redactor.data({ ...choice.plan, assertions: choice.plan.assertions.map(({ text }) => text) }),
        }
      : { status: choice.status, reason: redactor.text(choice.reason) };
  return {
    scenario_id,
    implementation_status,
    ...redactor.data({ title, coverage_group, tags, requires, known_defect_id: choice.defect?.id }),
    ...redactor.data({ description, implementation_reason, parameters, mock_fixture_id }),
    selected: 'plan' in choice,
    ...decision,
  };
}

export function describeEnvironment(target: Target, { profile }: Project, env: Variables, variables: Variables) {
  const shown = Object.entries(variables).map(([name, value]) => [
    name,
    isSecretName(name) || env[name] === value ? '[redacted]' : value,
  ]);
  return {
    everypath: createRequire(import.meta.url)('everypath/package.json').version,
    node: process.version,
    system: `${process.platform} ${release()} ${process.arch}`,
    target: target.name,
    capabilities: target.capabilities,
    capability_profile: profile,
    variables: Object.fromEntries(shown.sort()),
  };
}
