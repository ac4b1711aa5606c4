import type { AnyActorScope, AnyMachineSnapshot } from 'xstate';
import type { Context } from '../execute/drafts/context.js';
import type { Draft } from '../execute/drafts/draft.js';
import { ModelError, messageOf } from '../support/errors.js';
import { draftOf, isView } from '../values/draft-of.js';
import { showValue } from '../values/field-names.js';
import type { Chart } from './chart.js';
import { Refusal } from './errors.js';
import { type ActorRecord, recordAt, vacantRecord } from './records.js';
import { makeRef, NOT_STARTED, type Ref, RUNNING, STOPPED } from './ref.js';
import { loadSnapshot, storeSnapshot } from './storage.js';
import type { System } from './system.js';
import type { MachineEvent } from './types.js';

interface Effect {
  type: string;
  exec?: (info: unknown, params: unknown) => unknown;
  info: unknown;
  params: unknown;
}

/** One actor for the length of one step. It does what XState's `Actor` does, but its messages wait to be delivered. */
export class Actor {
  readonly ref: Ref;
  /** The record of an actor that was made in this step, until it starts. */
  #unborn: ActorRecord | undefined;
  #snapshot: AnyMachineSnapshot | undefined;
  #loaded: AnyMachineSnapshot | undefined;
  #isChanged = false;
  /** What its own code sent through `send`, which XState relays before anything that is deferred. */
  #sent: (() => void)[] = [];
  #deferred: (() => void)[] = [];

  constructor(
    readonly system: System,
    readonly address: string,
    birth?: { record: ActorRecord; ref?: Ref },
  ) {
    this.#unborn = birth?.record;
    this.ref = makeRef(this, birth?.ref);
    this.ref._processingStatus = birth ? NOT_STARTED : RUNNING;
  }

  get isStopped(): boolean {
    return this.ref._processingStatus === STOPPED;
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
      const result = system.decode(record.output);
      const snapshot: object = { status: record.status, [record.status === 'error' ? 'error' : 'output']: result };
      return snapshot as AnyMachineSnapshot;
    }
    if (record.value === null) throw new Refusal(`read the snapshot of ${this.address}, which is not running`);
    return this.#load(false);
  }

  #load(asCopy: boolean): AnyMachineSnapshot {
    this.#loaded = loadSnapshot(this.system, this.chart, this.record, asCopy);
    this.#snapshot = this.#loaded;
    return this.#loaded;
  }

  #scope(): AnyActorScope {
    const { system, ref } = this;
    const scope = {
      self: ref,
      id: ref.id,
      sessionId: ref.sessionId,
      system: system.facade,
      logger: () => {},
      defer: (effect: () => void) => this.#deferred.push(effect),
      emit: (event: MachineEvent) => system.emitted.push(system.encode(event)),
      stopChild: (child: Ref) => {
        if (child._parent !== ref) throw new Error(`${ref.id} cannot stop ${child.id}, which is not its child`);
        system.stop(system.actorBehind(child) as Actor);
      },
      actionExecutor: (effect: Effect) => {
        if (this.#unborn) this.#deferred.push(() => this.#execute(effect));
        else this.#execute(effect);
      },
    };
    return scope as unknown as AnyActorScope;
  }

  #execute({ type, exec, info, params }: Effect): void {
    if (this.system.blueprint.options.runActions === false && !type.startsWith('xstate.')) return;
    const result = exec?.(info, params) as Promise<unknown> | undefined;
    if (result?.[Symbol.toStringTag] !== 'Promise') return;
    result.catch(() => {});
    const advice = 'Replace it with machine.provide, or pass runActions: false';
    throw new Refusal(`ran the async action "${type}" of ${this.address}, whose end cannot be modelled. ${advice}`);
  }

  sendSoon(send: () => void): void {
    this.#sent.push(send);
  }

  /** Works out the first snapshot of a new machine. Its effects wait for `start`. */
  initialise(input: unknown): void {
    const snapshot = this.system.as(this, () => this.chart.machine.getInitialSnapshot(this.#scope(), input));
    this.#snapshot = snapshot;
    if (snapshot.status === 'error' && snapshot.error instanceof ModelError) throw snapshot.error;
  }

  start(): void {
    const record = this.#unborn;
    if (!record || this.isStopped) return;
    this.system.admit(this, record);
    this.#unborn = undefined;
    this.ref._processingStatus = RUNNING;
    const snapshot = this.#snapshot;
    if (!snapshot) return;
    if (snapshot.status === 'error') this.#deferred = [];
    if (snapshot.status === 'active') for (const child of Object.values<Ref>(snapshot.children)) child?.start();
    this.#update(snapshot);
  }

  /** False, with nothing changed, if `onlyIfAccepted` and the machine ignores the event. */
  receive(stored: MachineEvent, onlyIfAccepted = false): boolean {
    let next: AnyMachineSnapshot | undefined;
    try {
      next = this.#transitionOnViewOrCopy(stored, onlyIfAccepted);
    } catch (error) {
      if (error instanceof ModelError || !this.ref._parent) throw error;
      this.#deferred = [];
      next = { ...this.snapshot, status: 'error', error } as AnyMachineSnapshot;
    }
    if (next) this.#update(next);
    return next !== undefined;
  }

  /** Code that freezes or reshapes its context, as Immer does, fails on a view. It gets a copy, and caches less well. */
  #transitionOnViewOrCopy(stored: MachineEvent, onlyIfAccepted: boolean): AnyMachineSnapshot | undefined {
    const { context } = this.record;
    const draft = isView(context) && !this.#isChanged ? draftOf<Draft>(context as object) : undefined;
    const run = draft?.context as Context | undefined;
    const [writes, fault, undo] = [draft?.isDirty, run?.fault, this.system.checkpoint()];
    try {
      return this.#transition(stored, onlyIfAccepted);
    } catch (error) {
      if (!run || draft?.isDirty !== writes || error instanceof Refusal) throw error;
      run.fault = fault;
      undo();
      [this.#sent, this.#deferred] = [[], []];
      this.#load(true);
      return this.#transition(stored, onlyIfAccepted);
    }
  }

  #transition(stored: MachineEvent, onlyIfAccepted: boolean): AnyMachineSnapshot | undefined {
    const { snapshot, system } = this;
    const event = system.decode(stored);
    const isAccepted = !onlyIfAccepted || snapshot.can(event);
    // Even an event that no state accepts is shown to the guards of `always`.
    if (!isAccepted && !snapshot._nodes.some((node) => node.always)) return undefined;
    const next = system.as(this, () => snapshot.machine.transition(snapshot, event, this.#scope()));
    return isAccepted || next !== snapshot ? next : undefined;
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
      if (thrown instanceof ModelError || !this.ref._parent) throw thrown;
      [status, error, this.#deferred] = ['error', thrown, []];
    }
    if (status === 'done') this.finish({ output: snapshot.output });
    if (status === 'error') this.finish({ error });
  }

  /** Ends the actor, and returns the event that tells its parent. Unless `quietly`, that event is sent. */
  finish(result: { output?: unknown; error?: unknown }, quietly = false): MachineEvent {
    const { ref, system, record } = this;
    const status = 'error' in result ? 'error' : 'done';
    if (status === 'error' && !ref._parent) {
      const reason = result.error instanceof Error ? messageOf(result.error) : showValue(result.error);
      throw new ModelError(`crashed ${this.address} with an error that nothing handles: ${reason}`, {
        cause: result.error,
      });
    }
    system.silence(this);
    record.status = status;
    if (record.awaits) record.output = system.encode(result.output ?? result.error);
    else this.#snapshot = { ...this.snapshot, ...result, status } as AnyMachineSnapshot;
    const event = { type: `xstate.${status}.actor.${ref.id}`, ...result, actorId: ref.id };
    if (ref._parent && !quietly) system.post(this, system.actorBehind(ref._parent) as Actor, event);
    return event;
  }

  /** Comes last in a step, when it is known which of the actors that the context names have stopped. */
  save(): void {
    if (!this.#isChanged || this.isStopped) return;
    storeSnapshot(this, this.#snapshot as AnyMachineSnapshot, this.#loaded);
  }
}
