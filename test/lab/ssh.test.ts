// The endpoint's SSH, against the lab's own sshd.
import { once } from 'node:events';
import { appendFileSync, readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { EndpointOverSsh } from '../../dist/src/lab/endpoint/over-ssh.js';
import { ENDPOINT } from '../../dist/src/lab/world/servers.js';
import { World } from '../../dist/src/lab/world/world.js';
import { folder } from '../cli/support.js';
import { requiresLabTarget } from './support.js';

const SSH = '/run/everypath/ssh';

function endpointAt(access) {
  const endpoint = new EndpointOverSsh(access, ENDPOINT.control);
  onTestFinished(() => endpoint.close());
  return endpoint;
}

test("any of a server's host keys can be pinned, and a server that falls silent is given up", async (context) => {
  await requiresLabTarget(context);
  const world = await World.start({ patienceMs: 30_000 });
  onTestFinished(() => world.close());
  const { lab, nodes, daemons, sshAccess } = world;
  for (const [type, bits] of Object.entries({ ecdsa: '384', rsa: '2048' })) {
    await nodes.endpoint.run(['ssh-keygen', '-q', '-t', type, '-b', bits, '-N', '', '-f', `${SSH}/${type}`]);
    appendFileSync(lab.outside(`${SSH}/config`), `HostKey ${SSH}/${type}\n`);
  }
  await daemons.sshd.stop();
  await daemons.sshd.start();
  const pinning = (name) =>
    endpointAt({ ...sshAccess, hostKey: readFileSync(lab.outside(`${SSH}/${name}.pub`), 'utf8') });
  for (const name of ['host', 'ecdsa', 'rsa']) expect(await pinning(name).query([]), name).toEqual([]);
  await expect(pinning('user').query([])).rejects.toThrow('SSH to the endpoint failed');
  await expect(endpointAt({ ...sshAccess, hostKey: 'AAAA' }).query([])).rejects.toThrow('must start with its type');

  let isSilent = false;
  const relay = createServer((near) => {
    const far = connect(sshAccess.address).on('error', () => {});
    far.on('data', (bytes) => isSilent || near.write(bytes));
    near
      .on('error', () => {})
      .on('close', () => far.destroy())
      .pipe(far);
  });
  onTestFinished(() => void relay.close());
  const address = { path: join(folder().path, 'relay') };
  await once(relay.listen(address), 'listening');
  const client = await endpointAt({ ...sshAccess, address, keepaliveMs: 200 }).connection();
  isSilent = true;
  expect((await once(client, 'error'))[0].message).toMatch(/keepalive/i);
});
