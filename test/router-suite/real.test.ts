// The whole catalog, on the real kernel.
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { untilPrinted } from '../cli/support.js';
import { requiresLabTarget } from '../lab/support.js';
import { json, project, statusesOf, withoutTimes } from './support.js';

const LONG = { timeout: 900_000 };
const REAL = ['suite', 'run', '--mode', 'real', '--allow-real'];
const selecting = (selection) => ({
  'some.json': json({ suite_id: 'some', selection, execution: { timeout_ms: 30_000 } }),
});

test('the default suite passes on the lab', LONG, async (context) => {
  await requiresLabTarget(context);
  const { exitCode, results, coverage } = await project().json(...REAL, '--out', 'out');
  expect(results.filter(({ status }) => status !== 'PASS')).toEqual([]);
  expect(exitCode).toBe(0);
  expect(coverage.total.cells.tested_pass).toBeGreaterThanOrEqual(135);
  expect(coverage.groups.filter(({ cells }) => cells.tested_pass > 0)).toHaveLength(11);
});

const REUSED_PORTS = [
  'direct-to-block',
  'direct-to-proxy',
  'block-to-direct',
  'block-to-proxy',
  'proxy-to-direct',
  'proxy-to-block',
].flatMap((pair) => [`issue206-tcp-ipv4-${pair}-graceful`, `issue206-udp-ipv6-${pair}`]);

test.for([
  {
    fault: 'portCache',
    ids: REUSED_PORTS,
  },
  {
    fault: 'protocolCollision',
    ids: ['issue209-from-tcp-ipv4-proxy-to-direct', 'issue209-from-udp-ipv6-proxy-to-block'],
  },
  { fault: 'wrongProxy', ids: ['rules-two-proxies-tcp-ipv4', 'rules-two-proxies-udp-ipv6'] },
  {
    fault: 'killBlocksAll',
    ids: ['security-bystander-after-kill-service-tcp', 'security-bystander-outlives-kill-service-udp'],
  },
  { fault: 'socketVerdict', ids: ['udp-two-destinations-direct-to-block'] },
  { fault: 'deadAssociation', ids: ['lifecycle-udp-recovers-backend'] },
  { fault: 'rulesLostOnRestart', ids: ['lifecycle-restart-service-proxy'] },
])('the fault $fault gives FAIL_PRODUCT, and only where it can show', LONG, async ({ fault, ids }, context) => {
  await requiresLabTarget(context);
  const { json, read } = project(selecting({ include_scenario_ids: [...ids, 'policy-tcp-ipv4-proxy'] }));
  const { exitCode, coverage, symptoms } = await json(...REAL, 'some.json', '--fault', fault, '--out', 'out');
  const failures = read('out/failures.jsonl').trim().split('\n').map(JSON.parse);
  expect(failures.map(({ status, scenario_id }) => `${status} ${scenario_id}`).sort()).toEqual(
    ids.map((id) => `FAIL_PRODUCT ${id}`).sort(),
  );
  expect([exitCode, coverage.total.cells.tested_pass]).toEqual([1, 1]);
  expect(symptoms.filter(({ title }) => !title.includes('the rules do not survive'))).toHaveLength(1);
});

/** Every live process, with what tells it from a later one of the same id. */
function processes() {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      const [state, parent, ...rest] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ');
      const net = readlinkSync(`/proc/${pid}/ns/net`);
      return /^\d+$/.test(pid) && state !== 'Z' ? [{ pid, parent, net, identity: `${pid} ${rest[17]}` }] : [];
    } catch {
      return [];
    }
  });
}

const descendants = (all, root) =>
  all.filter(({ parent }) => parent === root).flatMap((child) => [child, ...descendants(all, child.pid)]);

test('SIGKILL leaves nothing behind, and --resume ends as an unbroken run does', LONG, async (context) => {
  await requiresLabTarget(context);
  const { start, json, read } = project(selecting({ include_scenario_ids: REUSED_PORTS }));
  const words = [...REAL, 'some.json', '--out'];
  const victim = start([...words, 'broken']);
  context.onTestFinished(() => void victim.kill('SIGKILL'));
  await Promise.race([untilPrinted(victim.stderr, '[3/'), victim]);
  victim.kill('SIGSTOP');
  const all = processes();
  const namespaces = new Set(descendants(all, String(victim.pid)).map(({ net }) => net));
  namespaces.delete(readlinkSync('/proc/self/ns/net'));
  const started = [...descendants(all, String(victim.pid)), ...all.filter(({ net }) => namespaces.has(net))];
  expect(namespaces.size).toBeGreaterThanOrEqual(3);
  victim.kill('SIGKILL');
  await victim;
  const survivors = () => processes().filter(({ identity }) => started.some((each) => each.identity === identity));
  await expect.poll(survivors, { timeout: 60_000 }).toEqual([]);

  const cut = read('broken/results.jsonl');
  const resumed = await json(...words, 'broken', '--resume');
  await json(...words, 'whole');
  expect(resumed.exitCode).toBe(0);
  expect(statusesOf(resumed).filter((status) => status === 'PASS').length).toBeGreaterThan(cut.split('"PASS"').length);
  expect(read('broken/results.jsonl').startsWith(cut)).toBe(true);
  for (const name of ['results.jsonl', 'summary.csv', 'coverage.json']) {
    expect(withoutTimes(read(`broken/${name}`))).toBe(withoutTimes(read(`whole/${name}`)));
  }
});
