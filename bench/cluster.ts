import { setTimeout } from 'node:timers/promises';
import { execa } from 'execa';
import { inPackage, measureCheck } from './measure.js';
import { type RedisServer, startRedisCluster } from './redis.js';
import type { Findings, Suite } from './suite.js';
import { showCount, showTarget } from './table.js';

const SUBJECTS = [
  { name: 'two-phase', full: 'managers=9', quick: 'managers=4', target: 4 },
  { name: 'sliding-window', full: 'capacity=5', quick: 'capacity=2' },
];
const NODES = 3;
const SAMPLE_MS = 100;

const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);

async function keysOf(nodes: RedisServer[], pattern: string): Promise<[RedisServer['redis'], string][]> {
  const lists = nodes.map(async ({ redis }) => (await redis.keys(pattern)).map((key) => [redis, key]));
  return (await Promise.all(lists)).flat() as [RedisServer['redis'], string][];
}

async function bytesOf(nodes: RedisServer[], pattern: string): Promise<number> {
  const keys = await keysOf(nodes, pattern);
  return sum((await Promise.all(keys.map(([redis, key]) => redis.memory('USAGE', key, 'SAMPLES', 0)))).map(Number));
}

const figuresOf = (nodes: RedisServer[], name: string): Promise<number[]> =>
  Promise.all(nodes.map(async ({ redis }) => Number(new RegExp(`^${name}:(\\d+)`, 'm').exec(await redis.info())?.[1])));

/** From the reports of the jobs. */
async function sendsOf(nodes: RedisServer[]): Promise<number> {
  const heads = await Promise.all((await keysOf(nodes, '*:head')).map(([redis, key]) => redis.hgetall(key)));
  const reports = heads.flatMap(Object.entries).filter(([id]) => id.startsWith('level-'));
  return sum(reports.flatMap(([, text]) => JSON.parse(text).sent));
}

async function measure({ name, target }: (typeof SUBJECTS)[number], param: string, findings: Findings): Promise<void> {
  const model = `models/classic/${name}.ts`;
  const alone = await measureCheck(model, ['--param', param, '--workers', '1']);
  const limits = ['--maxmemory', '128mb', '--maxmemory-policy', 'noeviction'];
  const { url, nodes, stop } = await startRedisCluster(NODES, () => limits);
  // A run is not deleted while anyone listens for it.
  const listeners = nodes.map(({ redis }) => redis.duplicate());
  const command = [inPackage('dist/src/cli/main.js'), 'worker', '--cluster', url, '--workers', '2'];
  const worker = execa(process.execPath, command, { reject: false });
  try {
    await Promise.all(listeners.map((listener) => listener.psubscribe('*')));
    const search = measureCheck(model, ['--param', param, '--cluster', url]);
    let inTransit = 0;
    while (!(await Promise.race([search, setTimeout(SAMPLE_MS)])))
      inTransit = Math.max(inTransit, await bytesOf(nodes, '*:inbox:*'));
    const { states, seconds, stdout } = await search;
    const [ours, theirs] = [stdout, alone.stdout].map((text) => JSON.parse(text));
    if (ours.verdict !== 'pass' || states !== alone.states || ours.transitions !== theirs.transitions)
      findings.errors.push(`${name}: ${ours.verdict} with ${states} states, against ${alone.states} on one machine`);
    const each = (total: number): string => (total / states).toFixed(1);
    const ratio = seconds / alone.seconds;
    const peaks = await figuresOf(nodes, 'used_memory_peak');
    findings.rows.push({
      model: `${name} ${param}`,
      states: showCount(states),
      'one local thread': `${alone.seconds.toFixed(1)} s`,
      cluster: `${seconds.toFixed(1)} s`,
      ratio: `${ratio.toFixed(2)}x`,
      target: target ? showTarget(`${target}x`, ratio <= target) : '',
      'peak MiB by node': peaks.map((bytes) => (bytes / 2 ** 20).toFixed(0)).join(', '),
      'bytes kept per state': each(await bytesOf(nodes, '*')),
      'of which fingerprints': each(await bytesOf(nodes, '*:seen')),
      'of which links': each(await bytesOf(nodes, '*:links')),
      'peak bytes in transit per state': each(inTransit),
      'bytes written per state': each(sum(await figuresOf(nodes, 'total_net_input_bytes'))),
      'bytes read per state': each(sum(await figuresOf(nodes, 'total_net_output_bytes'))),
      'sends per state': each(await sendsOf(nodes)),
    });
  } finally {
    worker.kill('SIGINT');
    await worker;
    for (const listener of listeners) listener.disconnect();
    await stop();
  }
}

export const cluster: Suite = {
  method:
    `\`check --cluster\` on a Redis Cluster of ${NODES} nodes of 128 MiB on loopback, with one worker of two threads ` +
    'that starts with the check, against `check --workers 1`. Times are those of the whole process. Bytes are what ' +
    `\`MEMORY USAGE\` gives: for all keys at the end, and for the messages every ${SAMPLE_MS} ms.`,
  async run({ quick }) {
    const findings: Findings = { rows: [], errors: [] };
    for (const subject of SUBJECTS) await measure(subject, quick ? subject.quick : subject.full, findings);
    if (quick) for (const row of findings.rows) row.target = '';
    return findings;
  },
};
