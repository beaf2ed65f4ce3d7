import { graphlib, layout } from "@dagrejs/dagre";
import {
  BaseEdge,
  Controls,
  type Edge,
  type EdgeProps,
  Handle,
  MarkerType,
  type Node,
  type NodeProps,
  Position,
  ReactFlow,
} from "@xyflow/react";
import "@xyflow/react/dist/base.css";
import { useMemo } from "react";
import { own } from "../api/shapes.js";
import { TONES, type Tone } from "../parts/labels.js";
import { useWords, type Wording } from "../words/language.js";
import type { Picture } from "./picture.js";

type Point = { x: number; y: number };
type Box = Node<{ node: Picture["nodes"][number]; title: string }>;
type Arrow = Edge<{ points: Point[]; at: Point; label: string }>;

const BOX = { width: 168, height: 52 };
const MARGIN = 28;

export const toneOf = (status: string | undefined): Tone => (status ? (own(TONES, status) ?? "plain") : "busy");

function BoxView({ data: { node, title } }: NodeProps<Box>) {
  const words = useWords();
  const last = node.stops.at(-1);
  const state = !last ? words.graph.notReached : last.status ? own(words.status, last.status) : words.timeline.open;
  return (
    <div
      className={`box ${last ? toneOf(last.status) : "unreached"}`}
      title={[node.name, node.remark].join(" ").trim()}
    >
      <b>{title}</b>
      {node.stops.length > 1 && <span className="times">×{node.stops.length}</span>}
      <small>
        {own(words.timeline.kind, node.kind) ?? node.kind} · {state}
      </small>
      <Handle type="target" position={Position.Top} />
      <Handle type="source" position={Position.Bottom} />
    </div>
  );
}

/** A smooth line along the points that the layout gave, which lead around the boxes. */
function curveOf(points: Point[]): string {
  const bends = points.slice(1, -1).map(({ x, y }, index) => {
    const next = points[index + 2] as Point;
    return index === points.length - 3
      ? `Q${x},${y} ${next.x},${next.y}`
      : `Q${x},${y} ${(x + next.x) / 2},${(y + next.y) / 2}`;
  });
  return `M${points[0]?.x},${points[0]?.y} ${bends.join(" ") || `L${points[1]?.x},${points[1]?.y}`}`;
}

function ArrowView({ data, markerEnd }: EdgeProps<Arrow>) {
  if (!data) return null;
  const { points, at, label } = data;
  return (
    <BaseEdge path={curveOf(points)} markerEnd={markerEnd} label={label || undefined} labelX={at.x} labelY={at.y} />
  );
}

const [NODE_TYPES, EDGE_TYPES] = [{ box: BoxView }, { arrow: ArrowView }];

function laidOut({ nodes, edges, isLoop }: Picture, rankdir: "LR" | "TB", words: Wording) {
  const worded = (name = ""): string =>
    isLoop ? name.replace(/^([a-z]+)(,.*)?/, (_, word) => own(words.graph.loop, word) ?? word) : name;
  const graph = new graphlib.Graph().setGraph({
    rankdir,
    nodesep: 36,
    ranksep: rankdir === "LR" ? 56 : 24,
    edgesep: 24,
  });
  // Boxes go by number, since the layout takes some names for its own.
  const ids = new Map(nodes.map(({ name }, index) => [name, `n${index}`]));
  const idOf = (name: string): string => ids.get(name) as string;
  const labels = edges.map(({ label, taken }) =>
    `${worded(label).replace(/^(.{31}).{2,}/su, "$1…")} ${taken > 1 ? `×${taken}` : ""}`.trim(),
  );
  for (const id of ids.values()) graph.setNode(id, { ...BOX });
  for (const [index, { from, to }] of edges.entries())
    graph.setEdge(idOf(from), idOf(to), { width: (labels[index]?.length ?? 0) * 8, height: 16, labelpos: "c" });
  layout(graph);
  const boxes = nodes.map((node): Box => {
    const { x, y } = graph.node(idOf(node.name));
    return {
      id: idOf(node.name),
      type: "box",
      data: { node, title: worded(node.name) },
      position: { x: x - BOX.width / 2, y: y - BOX.height / 2 },
      ...BOX,
    };
  });
  const arrows = edges.map(({ from, to, taken, error }, index): Arrow => {
    const { points, x = 0, y = 0 } = graph.edge(idOf(from), idOf(to));
    return {
      id: `e${index}`,
      type: "arrow",
      source: idOf(from),
      target: idOf(to),
      ariaLabel: `${from} → ${to}`,
      className: `${taken ? "taken" : "untaken"}${error ? " on-error" : ""}`,
      markerEnd: {
        type: MarkerType.ArrowClosed,
        color: taken ? "var(--accent)" : "var(--edge)",
        markerUnits: "userSpaceOnUse",
        width: 26,
        height: 26,
      },
      data: { points, at: { x, y }, label: labels[index] ?? "" },
    };
  });
  const { width = 0, height = 0 } = graph.graph();
  return { boxes, arrows, width, height };
}

/** It runs across where that fits in `room`, and otherwise down. */
export function Diagram({ picture, room, open }: { picture: Picture; room: number; open(node: string): void }) {
  const words = useWords();
  const { boxes, arrows, width, height } = useMemo(() => {
    const across = laidOut(picture, "LR", words);
    return across.width * 0.85 + 2 * MARGIN <= room ? across : laidOut(picture, "TB", words);
  }, [picture, room, words]);
  const zoom = Math.max(0.5, Math.min(1, (room - 2 * MARGIN) / width));
  const tall = Math.max(280, Math.min(1400, height * zoom + 2 * MARGIN));
  const viewport = { zoom, x: (room - width * zoom) / 2, y: Math.max(MARGIN, (tall - height * zoom) / 2) };
  const labels = {
    "controls.zoomIn.ariaLabel": words.graph.zoomIn,
    "controls.zoomOut.ariaLabel": words.graph.zoomOut,
    "controls.fitView.ariaLabel": words.graph.fit,
    "controls.ariaLabel": words.run.tabs.graph,
  };
  return (
    <div style={{ height: tall }}>
      <ReactFlow
        key={`${width} ${height} ${room}`}
        nodes={boxes}
        edges={arrows}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        defaultViewport={viewport}
        minZoom={0.15}
        nodesDraggable={false}
        nodesConnectable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        disableKeyboardA11y
        zoomOnScroll={false}
        preventScrolling={false}
        panOnDrag={width * zoom > room || height * zoom > tall || matchMedia("(pointer: fine)").matches}
        ariaLabelConfig={labels}
        onNodeClick={(_, { data }) => open(data.node.name)}
      >
        <Controls showInteractive={false} />
      </ReactFlow>
    </div>
  );
}
