import { once } from "node:events";
import { existsSync } from "node:fs";
import type { Socket } from "node:net";
import {
  type JSONRPCMessage,
  ReadBuffer,
  SdkError,
  SdkErrorCode,
  serializeMessage,
  type Transport,
} from "@modelcontextprotocol/client";
import { getDefaultEnvironment, StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { codeOf } from "../../journal/errors.js";
import { type ProcessGroup, startGroup } from "./process-group.js";
import type { Address } from "./settings.js";

type Command = Extract<Address, { command: string }>;

const MAX_MESSAGE_BYTES = 64 * 2 ** 20;
const GRACE_MS = 1000;

/**
 * The SDK's framing over a process group. Its own transport shares the terminal's Ctrl-C with the server, and signals
 * only the first process, which under `npx` or a shell is not the server.
 */
class GroupTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  readonly #command: Command;
  readonly #log: (text: string) => void;
  readonly #buffer = new ReadBuffer({ maxBufferSize: MAX_MESSAGE_BYTES });
  #group: ProcessGroup | undefined;
  #closed: Promise<unknown> | undefined;

  constructor(command: Command, log: (text: string) => void) {
    this.#command = command;
    this.#log = log;
  }

  /** By this and `stderr` the SDK knows a transport for stdio. */
  get pid(): number | null {
    return this.#group?.child.pid ?? null;
  }

  get stderr(): unknown {
    return this.#group?.child.stderr ?? null;
  }

  async start(): Promise<void> {
    const { command, args, env, cwd } = this.#command;
    if (cwd !== undefined && !existsSync(cwd)) throw new Error(`There is no folder ${cwd}.`);
    this.#group = startGroup(command, args, { cwd, env: { ...getDefaultEnvironment(), ...env } });
    const { child } = this.#group;
    child.stdout.on("data", (chunk: Buffer) => this.#read(chunk));
    child.stderr.setEncoding("utf8").on("data", this.#log);
    child.on("exit", (code, signal) => {
      this.#log(`\n(It ended with ${signal ?? `status ${code}`}.)`);
      // Something that left its group may hold the pipes open.
      setTimeout(() => [child.stdout, child.stderr].map((pipe) => pipe.destroy()), GRACE_MS).unref();
    });
    this.#closed = new Promise((resolve) => child.on("close", resolve)).then(() => this.onclose?.());
    await once(child, "spawn").catch((error) => {
      throw codeOf(error) === "ENOENT" ? new Error(`There is no command "${command}".`) : error;
    });
    // An idle server keeps no program from ending. While a request is open, its timeout does.
    for (const handle of [child, child.stdin, child.stdout, child.stderr]) (handle as Socket).unref();
  }

  #read(chunk: Buffer): void {
    try {
      this.#buffer.append(chunk);
    } catch {
      this.#log(`\nIt sent a message of over ${MAX_MESSAGE_BYTES / 2 ** 20} MB.`);
      this.#group?.signal("SIGKILL");
    }
    for (let message: JSONRPCMessage | null | undefined; message !== null; ) {
      try {
        message = this.#buffer.readMessage();
        if (message) this.onmessage?.(message);
      } catch {
        // A line of its log, in JSON, on the wrong stream.
      }
    }
  }

  send(message: JSONRPCMessage): Promise<void> {
    return new Promise((resolve, reject) => {
      const refuse = (): void => reject(new SdkError(SdkErrorCode.NotConnected, "It has stopped reading."));
      if (!this.#group?.child.stdin.writable) return refuse();
      this.#group.child.stdin.write(serializeMessage(message), (error) => (error ? refuse() : resolve()));
    });
  }

  async close(): Promise<void> {
    const group = this.#group;
    if (!group) return;
    group.child.ref();
    group.child.stdin.end();
    const timers = [
      setTimeout(() => group.signal("SIGTERM"), GRACE_MS),
      setTimeout(() => group.signal("SIGKILL"), 3 * GRACE_MS),
    ];
    await this.#closed;
    timers.forEach(clearTimeout);
  }
}

/** `log` hears what the server writes to standard error. */
export function stdioTransport(command: Command, log: (text: string) => void): Transport {
  if (process.platform !== "win32") return new GroupTransport(command, log);
  // Windows has no such groups, and there the SDK knows how to start a .cmd file.
  const transport = new StdioClientTransport({ ...command, stderr: "pipe", maxBufferSize: MAX_MESSAGE_BYTES });
  transport.stderr?.on("data", (chunk) => log(String(chunk)));
  return transport;
}
