import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { buffer } from "node:stream/consumers";
import { freePort } from "../wait";
import type { ApiServer } from "./api-server";

/**
 * Stands in for the last hop of the API server's service proxy, as a Service cannot have loopback endpoints.
 * Every request goes to the real server first, which authorises it and looks the Service up.
 * Only where that answers "no endpoints" does the request go on to the port that `portOf` gives.
 */
export async function startServiceProxy(
  api: ApiServer,
  portOf: (service: string) => number | undefined,
): Promise<{ url: string; stop(): void }> {
  const agent = new https.Agent({ ca: api.tls.cert, keepAlive: true });
  const server = https.createServer(api.tls, async (request, response) => {
    const { method, headers, url = "" } = request;
    try {
      const body = await buffer(request);
      let answer = await send(https.request(api.url + url, { method, headers, agent }), body);
      const [, service = "", rest] = /\/services\/([^/:]+):rest\/proxy(\/.*)/.exec(url) ?? [];
      const port = portOf(service);
      if (port !== undefined && answer.status === 503) {
        const { authorization, ...passedOn } = headers;
        const onward = http.request(`http://127.0.0.1:${port}${rest}`, { method, headers: passedOn, agent: false });
        answer = await send(onward, body).catch(() => answer);
      }
      response.writeHead(answer.status, answer.headers).end(answer.body);
    } catch {
      response.destroy();
    }
  });
  const port = await freePort();
  await once(server.listen(port, "127.0.0.1"), "listening");
  return { url: `https://127.0.0.1:${port}`, stop: () => server.close().closeAllConnections() };
}

async function send(request: http.ClientRequest, body: Buffer) {
  const [response] = (await once(request.end(body), "response")) as [http.IncomingMessage];
  return { status: response.statusCode!, headers: response.headers, body: await buffer(response) };
}
