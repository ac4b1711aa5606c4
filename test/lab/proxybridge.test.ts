// The proxybridge target on stand-ins for the two command lines, and the endpoint's deployment on the lab's own sshd.
import { chmodSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { createTarget, deployEndpoint, exchange, makePayload } from 'everypath/lab';
import { expect, onTestFinished, test } from 'vitest';
import { World } from '../../dist/src/lab/world/world.js';
import { folder, ROOT } from '../cli/support.js';
import { requires } from '../support/requires.js';
import { requiresLabTarget } from './support.js';

/** Drops or accepts by port, and lets the last rule win. */
const LINUX_STAND_IN = `#!/bin/sh
[ -w /proc/sys/net/ipv4/ip_forward ] && echo "[LOG] sysctls are writable"
while [ $# -gt 0 ]; do
  if [ "$1" = --rule ]; then
    case $2 in *:BLOCK) verdict=DROP ;; *:DIRECT) verdict=ACCEPT ;; *) echo "[LOG] failed to add iptables rules" ;; esac
    iptables -t mangle -I OUTPUT -p udp --dport "$(echo "$2" | cut -d: -f3 | tr - :)" -j $verdict
  fi
  shift
done
echo "[LOG] ready"; echo "ProxyBridge started."; exec sleep 1000`;

const WINDOWS_STAND_IN = `#!/bin/sh
echo "[LOG] $(grep -o '"Action": .*' "$2" | tr -d '\\n')"; echo "ProxyBridge is running."; exec sleep 1000`;

const rule = (action, ports) => ({
  key: action,
  application: 'probe',
  hosts: [],
  ports,
  domains: [],
  protocol: 'UDP',
  action,
  enabled: true,
});

function program(script) {
  const { path } = folder({ cli: script });
  chmodSync(join(path, 'cli'), 0o755);
  return join(path, 'cli');
}

test('on Linux it runs confined, first match first, and fakes nothing', async (context) => {
  await requiresLabTarget(context);
  requires(context, { iptables: 'iptables' });
  const target = await createTarget('proxybridge', { env: { PB_PROXYBRIDGE_CLI_EXE: program(LINUX_STAND_IN) } });
  onTestFinished(() => target.close());
  await target.start();
  const routeTo = async (port) => {
    const to = { address: target.network.destinations[0][4], port };
    return (await exchange(target, await target.client().open({ protocol: 'udp', to, timeoutMs: 30_000 }))).route;
  };
  await target.setRules([rule('DIRECT', ['7001']), rule('BLOCK', ['7001-7002'])]);
  expect([await routeTo(7001), await routeTo(7002)]).toEqual(['DIRECT', 'BLOCK']);
  await target.reset('rules_only');
  expect(await routeTo(7002)).toBe('DIRECT');
  expect(new Set((await target.productLog()).lines)).toEqual(new Set(['[LOG] ready']));
  expect((await target.health()).filter(({ ok }) => !ok)).toEqual([]);

  // What a killed process left stays for the next, as it would on a user's machine.
  await target.setRules([rule('BLOCK', ['7001'])]);
  await target.control('service', 'kill');
  expect((await target.health()).filter(({ ok }) => !ok)).toMatchObject([{ part: 'service' }]);
  expect(await routeTo(7001)).toBe('BLOCK');
  await target.control('service', 'start');
  expect((await target.health()).filter(({ ok }) => !ok)).toEqual([]);

  for (const lacking of [
    target.flush,
    target.readRules,
    () => target.setRules([], { flush: false }),
    () => target.control('driver', 'stop'),
  ]) {
    await expect(lacking()).rejects.toMatchObject({ kind: 'unsupported' });
  }
  await expect(target.setRules([rule('PROXY', ['7001'])])).rejects.toMatchObject({ kind: 'product' });
});

test.for([
  [{}, /must set PB_PROXYBRIDGE_CLI_EXE/],
  [{ PB_PROXYBRIDGE_CLI_EXE: '/no/such/file' }, /PB_PROXYBRIDGE_CLI_EXE names cannot be read/],
  [{ PB_PROXYBRIDGE_CLI_EXE: join(ROOT, 'LICENSE'), PB_EXPECTED_PROXYBRIDGE_CLI_SHA256: '00' }, /expected SHA-256/],
])('nothing starts with %j', async ([env, message]) => {
  await expect((await createTarget('proxybridge', { env })).start()).rejects.toThrow(message);
});

/** The lab's endpoint node as a user's own host, with ports that its own endpoint leaves free. */
async function remoteHost(context) {
  await requiresLabTarget(context);
  const world = await World.start({ patienceMs: 30_000 });
  onTestFinished(() => world.close());
  const { address, user, privateKey, hostKey } = world.sshAccess;
  const files = folder({
    key: privateKey,
    known_hosts: `elsewhere ssh-ed25519 AAAAC3Nz\r\n${address.path} ${hostKey}`,
  });
  const env = {
    PB_SSH_HOST: address.path,
    PB_SSH_USER: user,
    PB_SSH_KEY: join(files.path, 'key'),
    PB_SSH_KNOWN_HOSTS: join(files.path, 'known_hosts'),
    PB_VPS_IPV4: '198.51.100.10',
    PB_ENDPOINT_A_PORT: '8001',
    PB_ENDPOINT_B_PORT: '8002',
    PB_ENDPOINT_C_PORT: '8003',
  };
  return { world, env, files };
}

test('a deployed endpoint records traffic, and leaves nothing behind', async (context) => {
  const { world, env, files } = await remoteHost(context);
  const endpoint = await deployEndpoint(env);
  const socket = await world.client().open({ protocol: 'tcp', to: { address: env.PB_VPS_IPV4, port: 8002 } });
  const payload = makePayload();
  await socket.send(payload);
  expect(await socket.receive()).toMatchObject({ sha256: payload.sha256 });
  expect(await endpoint.query([payload.sha256])).toMatchObject([{ peer: { address: '198.51.100.2' } }]);
  await expect(deployEndpoint(env)).rejects.toThrow(/did not start on its host.*EADDRINUSE/);
  await endpoint.close();

  // The ports are free again.
  files.write(
    '.env',
    Object.entries(env)
      .map(([name, value]) => `${name}=${value}\n`)
      .join(''),
  );
  expect(await files.json('endpoint')).toMatchObject({ exitCode: 0, ports: [8001, 8002, 8003] });

  const otherKey = world.sshAccess.hostKey.replace(/.{4}(?= lab)/, 'AAAA');
  await expect(deployEndpoint({ ...env, PB_SSH_KNOWN_HOSTS: '', PB_SSH_HOST_KEY: otherKey })).rejects.toThrow(
    /SSH to the endpoint failed/,
  );
  await expect(deployEndpoint({ ...env, PB_SSH_PORT: '2222' })).rejects.toThrow(/finds no key/);
});

test("the Windows side writes a profile, and uses this machine's network and the user's endpoint", async (context) => {
  const { world, env, files } = await remoteHost(context);
  const settings = {
    ...env,
    PB_PROXYBRIDGE_CLI_EXE: program(WINDOWS_STAND_IN),
    PB_WORK_DIR: files.path,
    PB_VM_IPV4: '198.51.100.2',
    PB_PROXY_EGRESS_IPV4: '203.0.113.2',
    PB_SOCKS_HOST: '192.0.2.2',
    PB_TIMEOUT_MS: '30000',
    // As the lab's own processes see it.
    PB_SSH_HOST: '/run/everypath/ssh/socket',
    PB_SSH_KNOWN_HOSTS: '',
    PB_SSH_HOST_KEY: world.sshAccess.hostKey,
  };
  files.write(
    'drive.mjs',
    `import { exchange } from '${ROOT}/dist/src/lab/index.js';
    import { createProxyBridgeTarget } from '${ROOT}/dist/src/lab/proxybridge/target.js';
    import { windowsSite } from '${ROOT}/dist/src/lab/proxybridge/windows.js';
    const [env, rule] = JSON.parse(process.argv[2]);
    const target = createProxyBridgeTarget({ env }, windowsSite(env));
    await target.start();
    await target.setRules([rule]);
    const { route } = await exchange(target, await target.client().open({ protocol: 'udp', to: { address: env.PB_VPS_IPV4, port: 8001 } }));
    const isSound = (await target.health()).every(({ ok }) => ok) && (await target.hashes()).every((it) => it.sha256 === it.expected);
    console.log(JSON.stringify({ route, isSound, log: (await target.productLog()).lines.at(-1), ipv6: target.capabilities.ipv6.enabled }));
    await target.close();`,
  );
  const argv = [process.execPath, join(files.path, 'drive.mjs'), JSON.stringify([settings, rule('BLOCK', ['9'])])];
  const { stdout } = await world.nodes.client.run(argv);
  expect(JSON.parse(stdout)).toEqual({ route: 'DIRECT', isSound: true, log: '[LOG] "Action": "BLOCK",', ipv6: false });
  expect(existsSync(join(files.path, '.everypath-applications'))).toBe(false);
});
