// The Vercel AI SDK, streaming.

import { readFileSync } from "node:fs";
import { openai } from "@ai-sdk/openai";
import { stepCountIs, streamText, tool } from "ai";
import { z } from "zod";
import { provider, telemetry } from "./tracing.mjs";

const script = JSON.parse(readFileSync(new URL("conversation.json", import.meta.url), "utf8"));
const lookupOrder = tool({
  description: "Look up an order.",
  inputSchema: z.object({ order_id: z.number() }),
  execute: ({ order_id }) => `Order ${order_id} went to 14 Example Lane.`,
});

const messages = [];
for (const turn of [script.first, script.second]) {
  messages.push({ role: "user", content: turn });
  const result = streamText({
    model: openai.chat("mock"),
    system: script.system,
    messages,
    tools: { lookup_order: lookupOrder },
    stopWhen: stepCountIs(3),
    experimental_telemetry: telemetry(script.session, script.user),
  });
  await result.consumeStream();
  messages.push(...(await result.response).messages);
}
await provider.shutdown();
