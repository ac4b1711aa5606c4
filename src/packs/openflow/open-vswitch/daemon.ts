import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Lab } from 'everypath/lab';
import type { Topology } from '../network/topology.js';
import { ControlConnection, OpenFlowConnection } from './connections.js';

/** Open vSwitch in a lab of its own, with a bridge for each switch, on the dummy datapath. */
export class Daemon {
  readonly #folder = mkdtempSync(join(tmpdir(), 'everypath-ovs-'));
  readonly #connections: { close(): void }[] = [];
  #lab: Lab | undefined;

  constructor(readonly topology: Topology) {}

  async start(): Promise<ControlConnection> {
    // Loaded late, so that a check does not pay for it.
    const { Lab } = await import('everypath/lab');
    this.#lab = await Lab.start();
    const node = await this.#lab.addNode('switches');
    const { exitCode } = await node.run(['ovs-vswitchd', '--version'], { reject: false });
    if (exitCode !== 0) throw new Error('ovs-vswitchd not found; run: sudo apt-get install -y openvswitch-switch');

    const folders = ['OVS_RUNDIR', 'OVS_DBDIR', 'OVS_LOGDIR', 'OVS_SYSCONFDIR'];
    const env = Object.fromEntries(folders.map((name) => [name, this.#folder]));
    const [database, socket, control] = ['conf.db', 'db.sock', 'control'].map((name) => join(this.#folder, name));
    await node.run(['ovsdb-tool', 'create', database], { env });
    await node
      .spawn(['ovsdb-server', database, `--remote=punix:${socket}`, '-vsyslog:off'], { env })
      .waitForOutput('(Open vSwitch)');
    const dummy = ['--enable-dummy', '--disable-system', '--disable-system-route'];
    await node
      .spawn(['ovs-vswitchd', ...dummy, `--unixctl=${control}`, '-vsyslog:off'], { env })
      .waitForOutput('connected');
    await node.run(['ovs-vsctl', 'init', ...this.topology.switches.flatMap((sw) => this.#bridgeCommands(sw))], { env });
    return this.#keep(new ControlConnection(control)).opened();
  }

  connect(sw: string, version: number): Promise<OpenFlowConnection> {
    return this.#keep(new OpenFlowConnection(join(this.#folder, `${this.#bridge(sw)}.mgmt`), version)).opened();
  }

  device(sw: string, port: number): string {
    return `${this.#bridge(sw)}p${port}`;
  }

  /** The file in which the daemon records what a port sends. */
  capture(sw: string, port: number): string {
    return join(this.#folder, `${this.device(sw, port)}.pcap`);
  }

  async close(): Promise<void> {
    for (const connection of this.#connections) connection.close();
    await this.#lab?.close();
    rmSync(this.#folder, { recursive: true, force: true });
  }

  #bridge(sw: string): string {
    return `br${this.topology.switches.indexOf(sw)}`;
  }

  #bridgeCommands(sw: string): string[] {
    const bridge = this.#bridge(sw);
    const commands = [
      ['add-br', bridge],
      ['set', 'bridge', bridge, 'datapath_type=dummy', 'fail_mode=secure', 'protocols=OpenFlow10,OpenFlow13'],
      ...this.topology.ports(sw).flatMap((port) => {
        const capture = `options:tx_pcap=${JSON.stringify(this.capture(sw, port))}`;
        return [
          ['add-port', bridge, this.device(sw, port)],
          ['set', 'interface', this.device(sw, port), 'type=dummy', `ofport_request=${port}`, capture],
        ];
      }),
    ];
    return commands.flatMap((command) => ['--', ...command]);
  }

  #keep<Kept extends { close(): void }>(connection: Kept): Kept {
    this.#connections.push(connection);
    return connection;
  }
}
