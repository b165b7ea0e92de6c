/** Chooses the labels that fit on screen without touching. */

import type { Viewport } from "@deck.gl/core";
import type { Position } from "../types";

export interface Label {
  text: string;
  position: Position;
  kind: string;
  angle: number;
}

const STYLES: Record<string, { zooms: [number, number]; size: number; margin: number }> = {
  ranks: { zooms: [0, 24], size: 11, margin: 5 },
  later_ranks: { zooms: [13, 24], size: 11, margin: 8 },
  districts: { zooms: [0, 24], size: 13, margin: 6 },
  labels: { zooms: [10, 15.5], size: 11.5, margin: 22 },
  major_roads: { zooms: [13, 24], size: 11, margin: 14 },
  streets: { zooms: [14.2, 24], size: 10.5, margin: 8 },
};

export function fitting(labels: Label[], viewport: Viewport) {
  const placed: { x: number; y: number; width: number; height: number; text: string }[] = [];
  return labels.flatMap((label) => {
    const style = STYLES[label.kind];
    if (!style || viewport.zoom < style.zooms[0] || viewport.zoom > style.zooms[1]) return [];
    const [x = 0, y = 0] = viewport.project(label.position);
    if (x < 0 || y < 0 || x > viewport.width || y > viewport.height) return [];
    const [length, turn] = [label.text.length * style.size * 0.28, (label.angle * Math.PI) / 180];
    const width = Math.abs(length * Math.cos(turn)) + style.margin;
    const height = Math.abs(length * Math.sin(turn)) + style.margin;
    const clashes = placed.some((other) => {
      const room = other.text === label.text ? 160 : 0;
      return (
        Math.abs(other.x - x) < other.width + width + room &&
        Math.abs(other.y - y) < other.height + height + room
      );
    });
    if (clashes) return [];
    placed.push({ x, y, width, height, text: label.text });
    return [{ ...label, size: style.size }];
  });
}
