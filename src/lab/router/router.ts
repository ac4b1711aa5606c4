import type { ClosedSocket } from '../client/probe-client.js';
import type { Protocol } from '../client/types.js';
import { TargetError } from '../target/errors.js';
import type { Rule } from '../target/rules.js';
import type { HealthCheck, Part, Verb } from '../target/target.js';
import type { Daemon } from '../world/daemon.js';
import { PROXY, SECOND_PROXY } from '../world/plan.js';
import { v2ray } from '../world/servers.js';
import type { World } from '../world/world.js';
import { ALIASES, type Fault, RELAYS, REMOVE_TABLE, Ruleset, rulesIn, withoutVerdicts } from './ruleset.js';

const SERVICE = {
  inbounds: RELAYS.flatMap(({ action, port }) =>
    ['127.0.0.1', '::1'].map((listen) => ({
      tag: `${action} ${listen}`,
      listen,
      port,
      protocol: 'dokodemo-door',
      settings: { network: 'tcp,udp', followRedirect: true },
      streamSettings: { sockopt: { tproxy: 'tproxy' } },
    })),
  ),
  outbounds: [
    { protocol: 'socks', settings: { servers: [PROXY] } },
    { tag: 'second', protocol: 'socks', settings: { servers: [SECOND_PROXY] } },
  ],
  routing: { rules: [{ type: 'field', inboundTag: ['PROXY2 127.0.0.1', 'PROXY2 ::1'], outboundTag: 'second' }] },
};

/** A per-process router from stock parts: an nftables table is its driver, and v2ray its service. */
export class LabRouter {
  readonly service: Daemon;
  readonly log: string[] = [];
  readonly #ruleset: Ruleset;
  #rules: readonly Rule[] = [];
  #saved: readonly Rule[] = [];
  #isDriverUp = false;
  #isAssociationDead = false;
  #wasKilled = false;
  /** The ruleset as the kernel listed it after our last change. */
  #listing = '';

  constructor(
    private readonly world: World,
    private readonly faults: ReadonlySet<Fault>,
  ) {
    this.#ruleset = new Ruleset(faults);
    this.service = v2ray(world.lab, world.nodes.client, SERVICE, (text) =>
      this.log.push(...text.split('\n').filter(Boolean)),
    );
  }

  async start(): Promise<void> {
    const { client } = this.world.nodes;
    const marks = RELAYS.map(({ mark }) => `rule add fwmark ${mark} lookup 100`);
    await Promise.all(
      ([4, 6] as const).map((family) => {
        const lines = [
          ...marks,
          'route add local default dev lo table 100',
          `route add local ${ALIASES[family]} dev lo`,
        ];
        return client.run(['ip', `-${family}`, '-batch', '-'], { input: `${lines.join('\n')}\n` });
      }),
    );
    await this.reset();
  }

  async reset(restarted: readonly Part[] = []): Promise<void> {
    for (const part of restarted) await this.control(part, 'stop');
    await Promise.all([this.service.start(), this.world.daemons.backend.start()]);
    this.#isAssociationDead = false;
    this.#saved = [];
    if (!this.#isDriverUp) await this.control('driver', 'start');
    await this.setRules([], true);
  }

  async setRules(rules: readonly Rule[], flush: boolean): Promise<void> {
    const script = this.#ruleset.rules(rules);
    await this.#change([script, this.#carrying(), flush ? this.#ruleset.flush() : ''].join('\n'));
    this.#rules = structuredClone(rules);
    this.log.push(`${rules.length} rules set`);
  }

  async readRules(): Promise<Rule[]> {
    if (!this.#isDriverUp) throw new TargetError('product', 'the driver is stopped, so no rules are in force');
    return rulesIn(await this.#verifiedListing());
  }

  flush(): Promise<void> {
    return this.#edit(this.#ruleset.flush());
  }

  expire(socket: ClosedSocket): Promise<void> {
    return this.#edit(this.#ruleset.forget(socket));
  }

  async socketClosed(socket: ClosedSocket): Promise<void> {
    if (!this.faults.has('portCache') && socket.localPort > 0) await this.expire(socket);
  }

  saveProfile(): void {
    this.#saved = this.#rules;
  }

  reloadProfile(): Promise<void> {
    return this.setRules(this.#saved, true);
  }

  async control(part: Part, verb: Verb): Promise<void> {
    this.log.push(`${part}: ${verb}`);
    if (verb !== 'start') await this.#stop(part, verb === 'kill' ? 'SIGKILL' : 'SIGTERM');
    if (verb === 'start' || verb === 'restart') await this.#start(part);
  }

  health(): HealthCheck[] {
    const driver: HealthCheck = {
      part: 'driver',
      ok: this.#isDriverUp,
      detail: this.#isDriverUp ? 'it is loaded' : 'it is stopped',
    };
    return [this.service.health('service'), driver];
  }

  async #stop(part: Part, signal: NodeJS.Signals): Promise<void> {
    if (part === 'driver') {
      await this.#change(REMOVE_TABLE);
      this.#isDriverUp = false;
      return;
    }
    await (part === 'service' ? this.service : this.world.daemons.backend).stop(signal);
    if (part === 'service') [this.#isAssociationDead, this.#wasKilled] = [false, signal === 'SIGKILL'];
    else this.#isAssociationDead ||= this.faults.has('deadAssociation') && this.service.isRunning;
    await this.#change(this.#carrying());
  }

  async #start(part: Part): Promise<void> {
    if (part === 'driver') {
      if (this.#isDriverUp) return;
      this.#isDriverUp = true;
      await this.#change([this.#ruleset.table(), this.#ruleset.rules(this.#rules), this.#carrying()].join('\n'));
      return;
    }
    const daemon = part === 'service' ? this.service : this.world.daemons.backend;
    const losesRules = part === 'service' && !daemon.isRunning && this.faults.has('rulesLostOnRestart');
    await daemon.start();
    await (losesRules ? this.setRules([], false) : this.#change(this.#carrying()));
  }

  #carrying(): string {
    const carried: Protocol[] = this.#isAssociationDead ? ['tcp'] : ['tcp', 'udp'];
    const { isRunning } = this.service;
    return this.#ruleset.carry(
      isRunning && this.world.daemons.backend.isRunning ? carried : [],
      !isRunning && this.#wasKilled,
    );
  }

  async #edit(script: string): Promise<void> {
    if (this.#isDriverUp) await this.world.nodes.client.nft(script);
  }

  /** Looks before it writes, or a change by someone else would pass for part of ours. */
  async #change(script: string): Promise<void> {
    if (!this.#isDriverUp) return;
    await this.#verifiedListing();
    await this.#edit(script);
    this.#listing = await this.#list();
  }

  async #list(): Promise<string> {
    return withoutVerdicts(await this.world.nodes.client.nft('list ruleset'));
  }

  async #verifiedListing(): Promise<string> {
    const listing = await this.#list();
    if (listing !== this.#listing)
      throw new TargetError('contaminated', "the kernel's rules are not the ones that were set");
    return listing;
  }
}
