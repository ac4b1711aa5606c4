import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { probeLab } from 'everypath/lab';
import { checkRuleset } from '../src/ruleset/check.js';
import { inPackage, inTemporaryFolder } from './measure.js';
import type { Findings, Suite } from './suite.js';
import { showCount, showTarget } from './table.js';

const TARGET_SECONDS = 60;
const moved = (rules: string): string => rules.replace('CONSOLE = 192.168.1.30', 'CONSOLE = 192.168.1.31');
const emptied = (): string => 'flush chain inet filter to_wan\n';

const CHANGES = [
  { name: 'a forwarded port moves', edits: [moved], flush: [], verdict: 'violation' },
  {
    name: 'the same, with a flush',
    edits: [moved],
    flush: ['conntrack -D -p udp --reply-src 192.168.1.30 --dst-nat'],
    verdict: 'pass',
  },
  { name: 'a chain is emptied, then filled', edits: [emptied, String], flush: [], verdict: 'violation' },
];

export const ruleset: Suite = {
  method:
    'Changes to bench/home-router.nft, 47 rules over IPv4 and IPv6, on the kernel. The time includes building the lab.',
  async run({ quick }) {
    const probe = await probeLab();
    if (!probe.ok) return { rows: [{ skipped: probe.reason }], errors: [] };
    const before = inPackage('bench/home-router.nft');
    const rules = await readFile(before, 'utf8');
    const findings: Findings = { rows: [], errors: [] };
    for (const { name, edits, flush, verdict } of CHANGES.slice(0, quick ? 1 : undefined)) {
      const result = await inTemporaryFolder(async (folder) => {
        const after = edits.map((_, index) => join(folder, `${index}.nft`));
        await Promise.all(edits.map((edit, index) => writeFile(after[index], edit(rules))));
        return checkRuleset({ before, after, flush, only: quick ? ['udp dport 3074'] : [] });
      });
      if (result.verdict !== verdict) findings.errors.push(`${name} gave the verdict ${result.verdict}`);
      findings.rows.push({
        change: name,
        verdict: result.verdict,
        flows: showCount(result.flows),
        orders: showCount(result.orders),
        packets: showCount(result.packets),
        seconds: result.seconds.toFixed(1),
        target: quick ? '' : showTarget(`${TARGET_SECONDS} s`, result.seconds < TARGET_SECONDS),
      });
    }
    return findings;
  },
};
