import { isIP } from "node:net";
import { misuse } from "../runtime/definition.js";
import { refusal } from "./refusal.js";

const parsed = (url: string): URL | undefined => (URL.canParse(url) ? new URL(url) : undefined);

export const isLoopback = (host: string): boolean => /^(localhost|127(\.\d+){3}|::1)$/i.test(host);

/** The names by which the server may be reached, and the other sites whose pages may call it. */
export class Origins {
  readonly #hosts = new Set(["localhost"]);
  readonly #sites = new Set<string>();

  constructor(hosts: readonly string[] = [], sites: readonly string[] = []) {
    if (!Array.isArray(hosts) || !Array.isArray(sites)) throw misuse("allowHosts and allowOrigins must be lists.");
    for (const host of hosts) this.allowHost(host);
    for (const site of sites) {
      const url = parsed(site);
      if (!url || !/^https?:$/.test(url.protocol) || url.pathname !== "/")
        throw misuse(`Each of allowOrigins must be like https://shop.example, not "${site}".`);
      this.#sites.add(url.origin);
    }
  }

  allowHost(host: string): void {
    const url = /^[^/*]+$/.test(host) ? parsed(`http://${host}`) : undefined;
    if (!url) throw misuse(`Each of allowHosts must be a name such as loops.example, not "${host}".`);
    this.#hosts.add(url.hostname);
  }

  /** A page that has pointed its own name at this machine still sends that name. An address cannot be pointed. */
  checkHost(host: string): void {
    const name = parsed(`http://${host}`)?.hostname ?? "";
    if (this.#hosts.has(name) || isIP(name.replace(/^\[|\]$/g, ""))) return;
    throw refusal(
      "FORBIDDEN",
      `This server does not answer to the name "${name}". Give it to --allow-host, or allowHosts.`,
    );
  }

  /** Gives whether the page is on another site that may call, and so needs to be told that it may. */
  checkOrigin(origin: string | undefined, host: string): boolean {
    if (origin === undefined) return false;
    if (this.#sites.has(origin)) return true;
    const url = parsed(origin);
    // A proxy may have put its own address in Host.
    if (url && (url.host === host.toLowerCase() || (url.hostname !== "localhost" && this.#hosts.has(url.hostname))))
      return false;
    throw refusal("FORBIDDEN", "Pages on that site may not call this server. Add it to allowOrigins.");
  }
}
