// Turns a WebTransport session's promises into something to poll. session.rs has the Rust side.

// The most datagrams that wait for the game. Past that the oldest go, as newer states replace them.
const INCOMING = 512;

// The most datagrams that the browser takes at once, and the most that wait for it here. Past that the game's packets
// stay with netblob, which merges them. A browser drops part of a much larger burst.
const OUTGOING = 16;

// Milliseconds. It is under netblob's default timeout, which could not say that it was the handshake that failed.
const HANDSHAKE_TIMEOUT = 8000;

export const isSecurePage = () => globalThis.isSecureContext;
export const hasWebTransport = () => typeof WebTransport === "function";
export const pageOrigin = () => globalThis.origin;

export class Session {
  wasOpened = false;
  hasEnded = false;
  // Only a session that either end closed has a code. `words` has that end's reason, or else the browser's error.
  closeCode = undefined;
  words = "";

  #transport;
  #writer;
  #arrived = [];
  #unsent = 0;
  #lastWrite = Promise.resolve();

  constructor(url, fingerprint, token) {
    const pin = fingerprint && { serverCertificateHashes: [{ algorithm: "sha-256", value: fingerprint }] };
    this.#transport = new WebTransport(url, { requireUnreliable: true, congestionControl: "low-latency", ...pin });
    // Whatever fails in these also settles `closed`, which has the cause.
    this.#transport.ready.then(() => this.#open(token)).catch(() => {});
    this.#transport.closed.then(
      ({ closeCode, reason }) => this.#end(closeCode, reason),
      (error) => this.#end(undefined, error.message.replace(/\.$/, "")),
    );
    setTimeout(() => this.wasOpened || this.#end(undefined, "the server did not answer"), HANDSHAKE_TIMEOUT);
  }

  // The size of the packet that can be sent now, or 0. A larger one would vanish without an error.
  get room() {
    const canSend = this.#writer && !this.hasEnded && this.#unsent < OUTGOING;
    return canSend ? this.#transport.datagrams.maxDatagramSize : 0;
  }

  poll() {
    return this.#arrived.shift();
  }

  send(packet) {
    const settled = () => this.#unsent--;
    this.#unsent++;
    // The packet is a view of wasm memory, which is used again before the browser reads it.
    this.#lastWrite = this.#writer.write(packet.slice()).then(settled, settled);
  }

  // Closing discards what the browser has not taken yet, which would be netblob's goodbye.
  close() {
    this.#lastWrite.then(() => this.#transport.close());
  }

  #open(token) {
    const datagrams = this.#transport.datagrams;
    // By default the browser keeps one datagram of a burst.
    datagrams.incomingHighWaterMark = INCOMING;
    // By default it takes the next only when it has answered for the last, which a busy page hears less than once a frame.
    datagrams.outgoingHighWaterMark = OUTGOING;
    this.wasOpened = true;
    this.#writer = (datagrams.createWritable?.() ?? datagrams.writable).getWriter();
    return Promise.all([this.#read(datagrams.readable.getReader()), this.#present(token)]);
  }

  async #present(token) {
    const writer = (await this.#transport.createUnidirectionalStream()).getWriter();
    await writer.write(token);
    await writer.close();
  }

  async #read(reader) {
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      if (this.#arrived.push(next.value) > INCOMING) this.#arrived.shift();
      announce();
    }
  }

  #end(closeCode, words) {
    if (this.hasEnded) return;
    Object.assign(this, { hasEnded: true, closeCode, words: words ?? "" });
    announce();
  }
}

// A hidden tab gets no frames and few timers, but it does get datagrams. frames.js runs the game on this event.
function announce() {
  globalThis.dispatchEvent(new Event("netblob-arrival"));
}
