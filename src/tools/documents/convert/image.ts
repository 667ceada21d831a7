import photon from "@silvia-odwyer/photon-node";

const JPEG_QUALITY = 85;

/** A JPEG, at `scale` times the size, and turned upright from its EXIF `orientation`. */
export function scaleImage(bytes: Buffer, scale: number, orientation: number): Buffer {
  let image = photon.PhotonImage.new_from_byteslice(bytes);
  const scaled = (side: number): number => Math.max(1, Math.floor(side * scale));
  const [width, height] = [scaled(image.get_width()), scaled(image.get_height())];
  if (scale < 1) image = photon.resize(image, width, height, photon.SamplingFilter.Triangle);
  const source = image.get_raw_pixels();

  const transposed = orientation >= 5 && orientation <= 8;
  const [mirrorX, mirrorY] = [[2, 3, 7, 8].includes(orientation), [3, 4, 6, 7].includes(orientation)];
  const pixels = new Uint8Array(source.length).fill(255);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const [across, down] = [mirrorX ? width - 1 - x : x, mirrorY ? height - 1 - y : y];
      const from = 4 * (y * width + x);
      const to = 4 * (transposed ? across * height + down : down * width + across);
      // JPEG has no transparency, and black would hide the dark text of a logo or a chart.
      const opacity = (source[from + 3] ?? 0) / 255;
      for (let color = 0; color < 3; color++) pixels[to + color] = 255 - (255 - (source[from + color] ?? 0)) * opacity;
    }
  }
  return transposed ? jpegOf(pixels, height, width) : jpegOf(pixels, width, height);
}

export function jpegOf(rgba: Uint8Array, width: number, height: number): Buffer {
  return Buffer.from(new photon.PhotonImage(rgba, width, height).get_bytes_jpeg(JPEG_QUALITY));
}
