import { type Diagnosis, diagnose } from '../../router-suite/doctor.js';
import { type Paint, printable } from '../../trace/text.js';
import type { Flags, Report } from '../command.js';
import { MODEL_FLAGS } from '../flags/flags.js';

export const flags = { json: MODEL_FLAGS.json } as const satisfies Flags;

function print({ checks, install }: Diagnosis, paint: Paint): string {
  const lines = checks.map(({ name, ok, reason }) =>
    ok ? `${paint('green', '✓')} ${name}` : `${paint('red', '✗')} ${name}: ${printable(reason ?? '')}`,
  );
  return [...lines, ...(install ? ['', `to install what is missing: ${install}`] : [])].join('\n');
}

export async function run(): Promise<Report> {
  const result = { verdict: 'pass', ...(await diagnose()) } as const;
  return { result, print: (paint) => print(result, paint) };
}
