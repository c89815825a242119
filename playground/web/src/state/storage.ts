// What the browser keeps: the document of this tab, for a reload, and each work of the visitor, for good.
//
// A work has a key of its own, which only an edit of that work writes. So nothing that is opened can replace it.

import { fromBase64, toBase64 } from "./base64";
import { deserialise, serialise, type State } from "./state";

const TAB_KEY = "mirl-playground/tab";
const WORK_PREFIX = "mirl-playground/work/";

/** A state, and the id under which it is kept if the visitor has written in it. */
export interface Document {
  readonly state: State;
  readonly work: string | undefined;
}

export interface Work {
  readonly id: string;
  readonly title: string;
  readonly saved: Date;
}

export function newWorkId(): string {
  return toBase64(crypto.getRandomValues(new Uint8Array(9)));
}

/** Says whether the browser took it. */
export function saveTab({ state, work = "" }: Document): boolean {
  return write(() => sessionStorage.setItem(TAB_KEY, `${work} ${toBase64(serialise(state))}`));
}

export function loadTab(): Document | undefined {
  return read(() => {
    const [work, state = ""] = sessionStorage.getItem(TAB_KEY)?.split(" ") ?? [];
    return { state: deserialise(fromBase64(state)), work: work || undefined };
  });
}

/** Says whether the browser took it. The time and the title come first, so that a list need not decode the rest. */
export function saveWork(id: string, state: State): boolean {
  return write(() =>
    localStorage.setItem(
      WORK_PREFIX + id,
      `${Date.now()} ${state.title.replaceAll("\n", " ")}\n${toBase64(serialise(state))}`,
    ),
  );
}

export function loadWork(id: string): Document | undefined {
  return read(() => {
    const [, state = ""] = localStorage.getItem(WORK_PREFIX + id)?.split("\n") ?? [];
    return { state: deserialise(fromBase64(state)), work: id };
  });
}

export function deleteWork(id: string): void {
  write(() => localStorage.removeItem(WORK_PREFIX + id));
}

/** The latest comes first. */
export function listWorks(): Work[] {
  const keys = read(() => Object.keys(localStorage)) ?? [];
  const works = keys
    .filter((key) => key.startsWith(WORK_PREFIX))
    .map((key) => {
      const [, time, title = ""] = /^(\d+) ([^\n]*)/.exec(localStorage.getItem(key) ?? "") ?? [];
      return { id: key.slice(WORK_PREFIX.length), title, saved: new Date(Number(time ?? 0)) };
    });
  return works.sort((a, b) => b.saved.getTime() - a.saved.getTime());
}

/** Storage may be turned off, or hold anything. */
function read<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** Storage may be turned off, or full. */
function write(action: () => void): boolean {
  return read(() => (action(), true)) ?? false;
}
