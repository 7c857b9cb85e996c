// Return the texts of those elements whose contrast with its background is under WCAG's 4.5.
(elements) => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const channels = (colour) => {
    canvas.clearRect(0, 0, 1, 1);
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    const [red, green, blue, alpha] = canvas.getImageData(0, 0, 1, 1).data;
    return { rgb: [red, green, blue], alpha: alpha / 255 };
  };
  const over = (top, alpha, below) => top.map((value, n) => alpha * value + (1 - alpha) * below[n]);
  const luminance = (rgb) => {
    const [red, green, blue] = rgb.map((value) => value / 255)
      .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  const contrast = (element) => {
    const ancestors = [];
    for (let next = element; next; next = next.parentElement ?? next.getRootNode().host) {
      ancestors.unshift(next);
    }
    let background = [255, 255, 255];
    let opacity = 1;
    for (const ancestor of ancestors) {
      // A slider's value is drawn above its thumb, and not on it.
      if (ancestor.querySelector(':scope > [data-testid="stSliderThumbValue"]')) continue;
      const style = getComputedStyle(ancestor);
      const { rgb, alpha } = channels(style.backgroundColor);
      opacity *= style.opacity;
      background = over(rgb, alpha * opacity, background);
    }
    const { rgb, alpha } = channels(getComputedStyle(element)[element.matches("text") ? "fill" : "color"]);
    const shades = [over(rgb, alpha * opacity, background), background].map(luminance);
    return (Math.max(...shades) + 0.05) / (Math.min(...shades) + 0.05);
  };
  // WCAG leaves out what is switched off. Charts draw their own backgrounds, which CSS cannot tell.
  const exempt = ".live-chart, canvas, :disabled, [disabled], [data-disabled], [aria-disabled=true], .off";
  const hasText = (element) =>
    [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && /\w/.test(node.data));
  return elements
    .filter((element) => hasText(element) && !element.closest(exempt))
    .filter((element) => element.checkVisibility({ opacityProperty: true, visibilityProperty: true }))
    .filter((element) => element.getBoundingClientRect().width > 1)
    .map((element) => [element.textContent.slice(0, 40), contrast(element)])
    .filter(([, ratio]) => ratio < 4.5)
    .map(([text, ratio]) => `${text}: ${ratio.toFixed(2)}`);
}
