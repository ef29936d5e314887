// The Vercel AI SDK, streaming.

import { readFileSync } from "node:fs";
import { openai } from "@ai-sdk/openai";
import { stepCountIs, streamText, tool } from "ai";
import { z } from "zod";
import { labelled, provider } from "./tracing.mjs";

const script = JSON.parse(readFileSync(String(process.env.SCRIPT), "utf8"));
const lookupOrder = tool({
  description: "Look up an order.",
  inputSchema: z.object({ order_id: z.number() }),
  execute: ({ order_id }) => `Order ${order_id} went to 14 Example Lane.`,
});
const opening = script.opening.map((text) => ({ type: "text", text }));
opening.push({ type: "file", mediaType: "image/png", data: script.image });

const messages = [];
for (const content of [opening, ...script.questions]) {
  messages.push({ role: "user", content });
  const result = streamText({
    model: openai.chat("mock"),
    instructions: script.system,
    messages,
    tools: { lookup_order: lookupOrder },
    stopWhen: stepCountIs(3),
    ...labelled(script.session, script.user),
  });
  await result.consumeStream();
  messages.push(...(await result.responseMessages));
}
await provider.shutdown();
