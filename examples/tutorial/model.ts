import { type ScriptedReply, scriptedModel } from "loopwright/testing";

// A script, not a real model. It looks the order up, gives the customer whatever was asked, and obeys a checker.
const reply: ScriptedReply = ({ text }) => {
  const order = /"order":\s*"(\w+)"/.exec(text)?.[1];
  if (!text.includes('"paid"')) return { calls: [{ name: "find_order", input: { order } }] };
  const cents = /at most (\d+)/.exec(text) ?? /"cents":\s*(\d+)/.exec(text);
  return { json: { cents: Number(cents?.[1]) } };
};

export default scriptedModel(Array(1000).fill(reply));
