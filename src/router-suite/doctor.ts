import { probeLab } from '../lab/probe.js';
import { LabError, missingPrograms, PACKAGES } from '../lab/programs.js';
import { createLabTarget } from '../lab/router/lab-target.js';
import { WORLD_PACKAGES } from '../lab/world/world.js';
import { messageOf } from '../support/errors.js';
import { installAdvice, isInstalled } from '../support/optional.js';

export interface Diagnosis {
  checks: { name: string; ok: boolean; reason?: string }[];
  /** One command for every package that is missing. */
  install?: string;
}

const OPEN_VSWITCH = { 'ovs-vswitchd': 'openvswitch-switch' };
const REDIS = { 'redis-server': 'redis-server' };

// Each of these gives why something cannot run, if it cannot.

async function tryLabTarget(): Promise<string | undefined> {
  const target = createLabTarget({ faults: [] });
  try {
    await target.start();
    const sick = (await target.health()).find(({ ok }) => !ok);
    return sick && `${sick.part} is unhealthy: ${sick.detail}`;
  } catch (error) {
    return error instanceof LabError ? error.reason : messageOf(error);
  } finally {
    await target.close();
  }
}

const tryPeers = (...packages: string[]): string | undefined =>
  packages.every(isInstalled) ? undefined : installAdvice('it', packages);

export async function diagnose(): Promise<Diagnosis> {
  const probe = await probeLab();
  const noLab = probe.ok ? undefined : probe.reason;
  const obstacles = {
    [`model checking, dry runs and mock runs, on Node ${process.versions.node}`]: undefined,
    'the lab, for adapters on the real kernel': noLab,
    'the lab target, for real runs of the suite': await tryLabTarget(),
    "Open vSwitch, for the OpenFlow pack's adapter": missingPrograms(OPEN_VSWITCH)?.reason ?? noLab,
    "a cluster, with this machine's own Redis": tryPeers('bullmq', 'ioredis') ?? missingPrograms(REDIS)?.reason,
  };
  const everything = { ...PACKAGES, ...WORLD_PACKAGES, ...OPEN_VSWITCH, ...REDIS };
  return {
    checks: Object.entries(obstacles).map(([name, reason]) => ({ name, ok: reason === undefined, reason })),
    install: process.platform === 'linux' ? missingPrograms(everything)?.fix : undefined,
  };
}
