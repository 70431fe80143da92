import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { addressOf, placeAt, type Place } from '../address.ts';

export interface Navigation {
  place: Place;
  /** Counts the jumps, after each of which the chosen lane is brought into view. */
  jumps: number;
  /** A small change, such as a key that is typed. Back does not stop at it. */
  adjust: (change: Place) => void;
  /** A choice that Back undoes. */
  go: (change: Place) => void;
  /** The same, from somewhere other than the lanes. */
  jump: (change: Place) => void;
}

// In milliseconds. Safari throws if the address changes as often as a drag would have it.
const settling = 300;

/** Keeps the place in the address. `opening` is the place of an address that names none. */
export function useNavigation(opening: Place): Navigation {
  const addressed = () => (location.hash.length > 1 ? placeAt(location.hash) : opening);
  const [state, setState] = useState({ place: addressed(), jumps: 0 });
  // For the timer, and for two changes in one event.
  const latest = useRef(state);
  const timer = useRef<number | undefined>(undefined);
  const set = (place: Place, isJump: boolean) => {
    latest.current = { place, jumps: latest.current.jumps + Number(isJump) };
    setState(latest.current);
  };
  const cancel = () => {
    clearTimeout(timer.current);
    timer.current = undefined;
  };
  const write = () => {
    cancel();
    history.replaceState(null, '', addressOf(latest.current.place));
  };
  useLayoutEffect(() => {
    const onAddress = () => {
      cancel();
      set(addressed(), true);
    };
    addEventListener('popstate', onAddress);
    return () => removeEventListener('popstate', onAddress);
  }, []);
  const push = (change: Place, isJump: boolean) => {
    if (timer.current !== undefined) write();
    const before = addressOf(latest.current.place);
    set({ ...latest.current.place, ...change }, isJump);
    const address = addressOf(latest.current.place);
    if (address !== before) history.pushState(null, '', address);
  };
  return {
    ...state,
    adjust(change) {
      set({ ...latest.current.place, ...change }, false);
      timer.current ??= setTimeout(write, settling);
    },
    go: (change) => push(change, false),
    jump: (change) => push(change, true),
  };
}
