// The endpoint server on a host of the user's own, which needs only sshd and Node.js.
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { execa } from 'execa';
import type { ClientChannel } from 'ssh2';
import { PATIENCE_MS } from '../process.js';
import { TargetError } from '../target/errors.js';
import { Settings } from '../target/settings.js';
import type { TargetOptions } from '../target/target.js';
import { EndpointOverSsh, type SshAccess } from './over-ssh.js';
import type { EndpointLog } from './types.js';

// The remote shell reads only this fixed text. The server and its settings come on standard input, and the end of that
// input, however the connection ends, removes them.
const BOOT = `const fs = require("fs");
const folder = fs.mkdtempSync(require("os").tmpdir() + "/everypath-");
process.on("exit", () => fs.rmSync(folder, { recursive: true, force: true }));
require("readline").createInterface({ input: process.stdin }).on("close", () => process.exit()).once("line", (line) => {
  const { source, settings } = JSON.parse(line);
  const control = folder + "/control";
  fs.writeFileSync(folder + "/server.mjs", source);
  process.argv[2] = JSON.stringify({ ...settings, control, log: folder + "/endpoint.jsonl" });
  import(folder + "/server.mjs").then(() => console.log("control=" + control), (error) => {
    console.error(error.message);
    process.exit(1);
  });
});`.replaceAll('\n', ' ');

/** The best first. */
const KEY_TYPES = ['ssh-ed25519', 'ecdsa-sha2-', 'ssh-rsa'];

async function hostKeyOf(settings: Settings, host: string, port: number): Promise<string> {
  if (!settings.optional('PB_SSH_KNOWN_HOSTS')) return settings.text('PB_SSH_HOST_KEY');
  const lookUp = ['-F', port === 22 ? host : `[${host}]:${port}`, '-f', settings.text('PB_SSH_KNOWN_HOSTS')];
  const lines = ((await execa('ssh-keygen', lookUp, { reject: false })).stdout ?? '').split(/\r?\n/);
  const keyOf = (line: string): string => /\S+ AAAA\S+/.exec(line)?.[0] ?? '';
  const revoked = lines.filter((line) => line.startsWith('@')).map(keyOf);
  const keys = lines.map(keyOf).filter((key) => !revoked.includes(key));
  const [key] = KEY_TYPES.flatMap((type) => keys.filter((each) => each.startsWith(type)));
  if (key) return key;
  throw new TargetError('usage', 'ssh-keygen finds no key for PB_SSH_HOST in PB_SSH_KNOWN_HOSTS');
}

async function accessOf(settings: Settings): Promise<SshAccess> {
  const [host, port] = [settings.text('PB_SSH_HOST'), settings.number('PB_SSH_PORT', 22)];
  return {
    address: host.startsWith('/') ? { path: host } : { host, port },
    user: settings.text('PB_SSH_USER'),
    privateKey: settings.file('PB_SSH_KEY').toString(),
    hostKey: await hostKeyOf(settings, host, port),
  };
}

export const endpointPorts = (settings: Settings): number[] =>
  ['A', 'B', 'C'].map((letter, index) => settings.number(`PB_ENDPOINT_${letter}_PORT`, 7001 + index));

async function controlSocketOf(channel: ClientChannel): Promise<string> {
  let complaint = '';
  channel.stderr.on('data', (text: Buffer) => {
    complaint += text;
  });
  const closed = new Promise((resolve) => channel.once('close', resolve));
  for await (const line of createInterface({ input: channel })) {
    if (line.startsWith('control=')) return line.slice('control='.length);
  }
  await closed;
  throw new TargetError(
    'infrastructure',
    `the endpoint did not start on its host: ${complaint.trim() || 'no message'}`,
  );
}

export interface DeployedEndpoint extends EndpointLog {
  readonly addresses: readonly string[];
  readonly ports: readonly number[];
  /** Stops the server and removes its files. So does the end of this process. */
  close(): Promise<void>;
}

/** Copies the endpoint server to the host that the values of `.env` describe, and starts it there. */
export async function deployEndpoint(env: TargetOptions['env']): Promise<DeployedEndpoint> {
  const settings = new Settings(env);
  const addresses = Object.values({ ...settings.addresses('PB_VPS'), ...settings.addresses('PB_VPS_BIND') });
  if (addresses.length === 0) throw new TargetError('usage', '.env must set PB_VPS_IPV4 or PB_VPS_IPV6');
  const ports = endpointPorts(settings);
  const access = await accessOf(settings);
  // The server has a connection to itself, so that a query which hangs does not take it down.
  const lifeline = new EndpointOverSsh(access, '');
  const client = await lifeline.connection();
  const timer = setTimeout(() => client.destroy(), PATIENCE_MS);
  try {
    const channel = await new Promise<ClientChannel>((resolve, reject) => {
      client.exec(`node -e '${BOOT}'`, (error, opened) =>
        error
          ? reject(new TargetError('infrastructure', `the endpoint's host runs no command: ${error.message}`))
          : resolve(opened),
      );
    });
    const source = readFileSync(new URL('server.js', import.meta.url), 'utf8');
    channel.write(`${JSON.stringify({ source, settings: { addresses, ports } })}\n`);
    const closed = new Promise((resolve) => channel.once('close', resolve));
    const log = new EndpointOverSsh(access, await controlSocketOf(channel));
    return {
      addresses,
      ports,
      query: (sha256s, wait) => log.query(sha256s, wait),
      push: (inReplyTo, text, where) => log.push(inReplyTo, text, where),
      async close() {
        const patience = setTimeout(() => client.destroy(), PATIENCE_MS);
        channel.resume().end();
        await closed;
        clearTimeout(patience);
        await Promise.all([log.close(), lifeline.close()]);
      },
    };
  } catch (error) {
    await lifeline.close();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}
