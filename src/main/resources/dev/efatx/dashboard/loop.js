/** Runs a task again and again, never twice at once. */
export class Loop {
  #waiting = [];
  #wake = () => {};

  /**
   * @param {number} millis from the start of one turn to the start of the next
   * @param {() => Promise<void>} task
   */
  constructor(millis, task) {
    this.#run(millis, task);
  }

  /** @returns {Promise<void>} settled once a turn that began after this call has ended */
  now() {
    this.#wake();
    return new Promise(resolve => this.#waiting.push(resolve));
  }

  async #run(millis, task) {
    for (;;) {
      const served = this.#waiting.splice(0);
      const due = performance.now() + millis;
      // A bug in one turn must not end the page's day.
      await task().catch(reportError);
      served.forEach(resolve => resolve());
      if (this.#waiting.length > 0) continue;
      await new Promise(resolve => {
        this.#wake = resolve;
        setTimeout(resolve, due - performance.now());
      });
    }
  }
}
