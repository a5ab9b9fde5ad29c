// A study's own images. All are loaded before the first is due, so that none delays an onset.

import { address } from "./connection.js";

const AT_ONCE = 4;
const RETRY_MS = 1000;
const loaded = new Map(); // holding an image keeps it in the browser's memory
let loading = Promise.resolve();

export function preload(hashes = []) {
  const queue = hashes.filter((hash) => !loaded.has(hash));
  const work = async () => {
    while (queue.length) await load(queue.pop());
  };
  loading = Promise.all([loading, ...Array.from({ length: AT_ONCE }, work)]);
}

async function load(hash) {
  while (!loaded.has(hash)) {
    const image = new Image();
    await new Promise((resolve) => {
      image.onload = () => resolve(loaded.set(hash, image));
      image.onerror = () => setTimeout(resolve, RETRY_MS);
      image.src = address(`images/${hash}`);
    });
  }
}

// Resolves once the images in `content` can be painted in the frame that adds it to the page.
export async function decoded(content) {
  const images = [...content.querySelectorAll("img[data-image]")];
  if (!images.length) return;
  const banner = document.getElementById("loading");
  const slow = setTimeout(() => (banner.hidden = false), 300);
  await loading;
  for (const image of images) {
    image.decoding = "sync";
    image.src = address(`images/${image.dataset.image}`);
  }
  await Promise.allSettled(images.map((image) => image.decode()));
  clearTimeout(slow);
  banner.hidden = true;
}
