import type { OnProgress } from '../router-suite/run/session.js';

const CLEAR_LINE = '\r\x1b[K';

/** On standard error: one line kept up to date on a terminal, and elsewhere a line for each real scenario. */
export async function withSuiteProgress<Value>(run: (onProgress: OnProgress) => Promise<Value>): Promise<Value> {
  const { stderr } = process;
  const isTerminal = stderr.isTTY && process.env.TERM !== 'dumb';
  try {
    return await run((done, total, { status, scenario_id, run_mode }) => {
      const line = `[${done}/${total}] ${status} ${scenario_id}`;
      if (isTerminal) stderr.write(CLEAR_LINE + line.slice(0, (stderr.columns || 80) - 1));
      else if (run_mode === 'real') stderr.write(`${line}\n`);
    });
  } finally {
    if (isTerminal) stderr.write(CLEAR_LINE);
  }
}
