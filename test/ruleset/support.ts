import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { TestContext } from 'vitest';
import { checkRuleset } from '../../dist/src/ruleset/check.js';
import { requiresLab } from '../lab/support.js';

export const chain = (hook: string, policy: string, ...rules: string[]): string =>
  `chain ${hook} {\ntype filter hook ${hook} priority filter; policy ${policy};\n${rules.join('\n')}\n}\n`;
export const natChain = (hook: string, ...rules: string[]): string =>
  `chain nat_${hook} {\ntype nat hook ${hook} priority ${hook === 'postrouting' ? 100 : -100};\n${rules.join('\n')}\n}\n`;
export const table = (family: string, ...parts: string[]): string =>
  `flush ruleset\ntable ${family} main {\n${parts.join('\n')}\n}\n`;
export const stateful = (...rules: string[]): string =>
  chain('forward', 'drop', 'ct state established accept', ...rules);

/** Writes the files as 0.nft, 1.nft and so on, and gives their paths. */
export function written(context: TestContext, texts: string[], others: Record<string, string> = {}): string[] {
  const folder = mkdtempSync(join(tmpdir(), 'everypath ruleset-'));
  context.onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, text] of [...texts.map((text, index) => [`${index}.nft`, text]), ...Object.entries(others)]) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return texts.map((_, index) => join(folder, `${index}.nft`));
}

export async function change(
  context: TestContext,
  texts: string[],
  { files = {}, ...options }: Record<string, unknown> = {},
) {
  await requiresLab(context);
  const [before, ...after] = written(context, texts, files as Record<string, string>);
  const result = await checkRuleset({ before, after, ...options });
  const found = result.violations.map(
    ({ invariant, trace }) => `${invariant}: ${trace.map(({ action }) => action).join(' ')}`,
  );
  return { ...result, found };
}
