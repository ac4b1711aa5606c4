import { execa } from 'execa';
import { expect, test } from 'vitest';
import { requiresLab } from '../lab/support.js';
import { change, stateful, table, written } from './support.js';

const run = (...words: string[]) =>
  execa(process.execPath, ['dist/src/cli/main.js', 'ruleset', ...words], { reject: false });
const [ALLOWING, DENYING] = [table('ip', stateful('udp dport 53 accept')), table('ip', stateful())];

test('the command takes several files, and prints the table and the trace', async (context) => {
  await requiresLab(context);
  const { exitCode, stdout } = await run(...written(context, [ALLOWING, ALLOWING, DENYING]));
  expect(exitCode).toBe(1);
  expect(stdout).toMatch(/^udp .*:53 .* sent out of \w+ +dropped$/m);
  expect(stdout).toMatch(/✗ NoStaleFlow: .*\(4 steps, shortest\)/);
});

test('a file that nft rejects is exit 2, with its name and the message', async (context) => {
  await requiresLab(context);
  const files = written(context, [ALLOWING, table('ip', stateful('udp dprot 53 accept'))]);
  const { exitCode, stderr } = await run(...files);
  expect(exitCode).toBe(2);
  expect(stderr).toContain(`nft rejects ${files[1]}`);
  expect(stderr).toMatch(/syntax error.*\n *udp dprot 53/);
});

test.for([
  [{ flush: ['exit 7'] }, '--flush "exit 7" failed with 7'],
  [{ only: ['tcp port 80'] }, 'the unknown word "port"'],
  [{ flow: ['dport 65536'] }, '"65536" for a port'],
  [{ flow: ['from 10.0.0.1 to ::2'] }, 'mixes IPv4 and IPv6'],
  [{ flow: ['from 224.0.0.1 in eth0'] }, 'no packet can belong'],
  [{ address: ['10.0.0.1'] }, 'an interface and its address'],
  [{ before: 'absent.nft' }, 'absent.nft does not exist'],
] as const)('%j is refused', async ([options, message], context) => {
  await expect(change(context, [ALLOWING, DENYING], options)).rejects.toThrow(message);
});

test('line ends that nft cannot read are named', async (context) => {
  await expect(change(context, [ALLOWING, DENYING.replaceAll('\n', '\r\n')])).rejects.toThrow('Unix line ends');
});

test('a file that adds to the rules where it should replace them earns a warning', async (context) => {
  const { verdict, warnings } = await change(context, [ALLOWING, DENYING.replace('flush ruleset', '')]);
  expect([verdict, warnings]).toEqual(['pass', [expect.stringContaining('begin it with "flush ruleset"')]]);
});
