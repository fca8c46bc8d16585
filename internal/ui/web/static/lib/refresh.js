// Keeping a view up to date while events pour in.

/**
 * Runs load when asked, one at a time and with a rest between. The last asking is always followed by a whole load.
 * @param {(signal: AbortSignal) => Promise<unknown>} load
 * @param {(error: unknown) => unknown} failed
 * @param {number} rest in milliseconds
 */
export function refresher(load, failed, rest) {
  const life = new AbortController();
  let wanted = false;
  let running = false;
  async function ask() {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted && !life.signal.aborted) {
      wanted = false;
      await load(life.signal).catch((error) => life.signal.aborted || failed(error));
      await new Promise((done) => setTimeout(done, rest));
    }
    running = false;
  }
  return { ask: () => void ask(), stop: () => life.abort() };
}
