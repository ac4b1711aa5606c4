import type { AnyActorScope, AnyMachineSnapshot } from 'xstate';
import { ModelError, messageOf } from '../../support/errors.js';
import { showValue } from '../../values/field-names.js';
import type { Chart } from '../chart/chart.js';
import { Refusal } from '../errors.js';
import { storeContext } from '../state/lazy-context.js';
import { type ActorRecord, idOf, isSettled, orderedAs, parentOf, recordAt, vacantRecord } from '../state/records.js';
import { loadSnapshot, storeSnapshot } from '../state/storage.js';
import type { MachineEvent } from '../types.js';
import { ActorRef, NOT_STARTED, RUNNING, STOPPED } from './ref.js';
import type { System } from './system.js';

interface Effect {
  exec?: (info: unknown, params: unknown) => unknown;
  info: unknown;
  params: unknown;
}

interface Birth {
  record: ActorRecord;
  parent?: Actor;
  input: unknown;
}

/** One actor for the length of one step. It does what XState's `Actor` does, but its messages wait to be delivered. */
export class Actor {
  phase = RUNNING;
  #ref: ActorRef | undefined;
  /** The record of an actor that was made in this step, until it starts. */
  #unborn: ActorRecord | undefined;
  #snapshot: AnyMachineSnapshot | undefined;
  #loaded: AnyMachineSnapshot | undefined;
  #shown: [of: AnyMachineSnapshot, shown: AnyMachineSnapshot] | undefined;
  #isChanged = false;
  /** What its own code sent through `send`, which XState relays before anything that is deferred. */
  #sent: (() => void)[] = [];
  #deferred: (() => void)[] = [];

  constructor(
    readonly system: System,
    readonly address: string,
    readonly birth?: Birth,
  ) {
    if (!birth) return;
    this.#unborn = birth.record;
    this.phase = NOT_STARTED;
    this.ref = birth.record.ref as ActorRef;
  }

  get ref(): ActorRef {
    if (!this.#ref) this.ref = this.record.ref ?? new ActorRef(this.address);
    return this.#ref as ActorRef;
  }

  set ref(ref: ActorRef) {
    this.#ref = ref;
    this.system.adopt(ref, this);
  }

  get parent(): Actor | undefined {
    const address = parentOf(this.address);
    return this.birth?.parent ?? (address === undefined ? undefined : this.system.actorAt(address));
  }

  get isStopped(): boolean {
    return this.phase === STOPPED;
  }

  get record(): ActorRecord {
    return this.#unborn ?? (this.isStopped ? undefined : recordAt(this.system.state, this.address)) ?? vacantRecord();
  }

  get chart(): Chart {
    return this.system.blueprint.chartAt(this.record.source);
  }

  get snapshot(): AnyMachineSnapshot {
    if (this.#snapshot) return this.#snapshot;
    const { record, system } = this;
    if (record.awaits) {
      const snapshot: object = {
        status: record.status,
        [record.status === 'error' ? 'error' : 'output']: record.output,
      };
      return snapshot as AnyMachineSnapshot;
    }
    if (record.value === null) throw new Refusal(`read the snapshot of ${this.address}, which is not running`);
    this.#loaded = loadSnapshot(system, this.chart, record);
    this.#snapshot = this.#loaded;
    return this.#loaded;
  }

  /** For the machine's own code. XState copies `children` as it goes, which must not count as observing their order. */
  get shownSnapshot(): AnyMachineSnapshot {
    const { snapshot } = this;
    if (!this.#loaded || Object.keys(this.#loaded.children).length < 2) return snapshot;
    if (this.#shown?.[0] !== snapshot) {
      this.#shown = [snapshot, { ...snapshot, children: orderedAs(this.record.children, snapshot.children) }];
    }
    return this.#shown[1];
  }

  #scope(): AnyActorScope {
    const { system, ref } = this;
    const scope = {
      self: ref,
      id: idOf(this.address),
      sessionId: this.address,
      system: system.facade,
      logger: () => {},
      defer: (effect: () => void) => this.#deferred.push(effect),
      emit: (event: MachineEvent) => system.emitted.push(event),
      stopChild: (child: ActorRef) => {
        if (child._parent !== ref) throw new Error(`${ref.id} cannot stop ${child.id}, which is not its child`);
        // A machine that ends stops its children in order, which decides what parting messages they hear.
        if (this.#snapshot?.status !== 'active' && !isSettled(system.state)) Reflect.ownKeys(this.record.children);
        system.stop(system.actorBehind(child) as Actor);
      },
      actionExecutor: ({ exec, info, params }: Effect) => {
        if (this.#unborn) this.#deferred.push(() => exec?.(info, params));
        else exec?.(info, params);
      },
    };
    return scope as unknown as AnyActorScope;
  }

  sendSoon(send: () => void): void {
    this.#sent.push(send);
  }

  /** Works out the first snapshot of a new machine. Its effects wait for `start`. */
  initialise(): void {
    if (this.record.awaits) return;
    const input = this.birth?.input;
    const snapshot = this.system.as(this, () => this.chart.machine.getInitialSnapshot(this.#scope(), input));
    this.#snapshot = snapshot;
    if (snapshot.status === 'error' && snapshot.error instanceof ModelError) throw snapshot.error;
  }

  start(): void {
    const record = this.#unborn;
    if (!record || this.isStopped) return;
    this.system.admit(this, record);
    this.#unborn = undefined;
    this.phase = RUNNING;
    const snapshot = this.#snapshot;
    if (!snapshot) return;
    if (snapshot.status === 'error') this.#deferred = [];
    if (snapshot.status === 'active') for (const child of Object.values<ActorRef>(snapshot.children)) child?.start();
    this.#update(snapshot);
  }

  /** False if `onlyIfAccepted` and the machine ignores the event, which must then be the first of the step. */
  receive(event: MachineEvent, onlyIfAccepted = false): boolean {
    const { snapshot, system } = this;
    let next: AnyMachineSnapshot;
    try {
      next = system.as(this, () => snapshot.machine.transition(snapshot, event, this.#scope()));
    } catch (error) {
      if (error instanceof ModelError || !this.parent) throw error;
      this.#deferred = [];
      next = { ...snapshot, status: 'error', error } as AnyMachineSnapshot;
    }
    // Even an event that no state accepts is shown to the guards of `always`.
    if (onlyIfAccepted && !system.facade.hasAccepted && next === snapshot) return false;
    this.#update(next);
    return true;
  }

  #update(snapshot: AnyMachineSnapshot): void {
    this.#snapshot = snapshot;
    this.#isChanged = true;
    let { status, error } = snapshot;
    try {
      this.system.as(this, () => {
        for (;;) {
          const effect = this.#sent.shift() ?? this.#deferred.shift();
          if (!effect) break;
          effect();
        }
      });
    } catch (thrown) {
      if (thrown instanceof ModelError || !this.parent) throw thrown;
      [status, error, this.#deferred] = ['error', thrown, []];
    }
    if (status === 'done') this.finish({ output: snapshot.output });
    if (status === 'error') this.finish({ error });
  }

  /** Ends the actor, and returns the event that tells its parent. Unless `quietly`, that event is sent. */
  finish(result: { output?: unknown; error?: unknown }, quietly = false): MachineEvent {
    const { parent, system, record } = this;
    const id = idOf(this.address);
    const status = 'error' in result ? 'error' : 'done';
    if (status === 'error' && !parent) {
      const reason = result.error instanceof Error ? messageOf(result.error) : showValue(result.error);
      throw new ModelError(`crashed ${this.address} with an error that nothing handles: ${reason}`, {
        cause: result.error,
      });
    }
    system.silence(this);
    record.status = status;
    record.output = status === 'error' ? result.error : result.output;
    if (!record.awaits) this.#snapshot = { ...this.snapshot, ...result, status } as AnyMachineSnapshot;
    const event = { type: `xstate.${status}.actor.${id}`, ...result, actorId: id };
    if (parent && !quietly) system.post(this, parent, event);
    return event;
  }

  /** Comes last in a step, when it is known which of its children have stopped. */
  save(): void {
    if (!this.#snapshot || this.isStopped) return;
    if (this.#isChanged) storeSnapshot(this, this.#snapshot, this.#loaded);
    // A guard, or another actor, may have changed it in place.
    else storeContext(this.record, this.#snapshot.context);
  }
}
