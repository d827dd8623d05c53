"""A bar chart of ratios, as SVG."""

from html import escape


def svg(ratios):
    left, scale = 330, 330 / max(ratios.values())
    height = 28 * len(ratios) + 56
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="720" height="{height}" style="font: 13px sans-serif">',
        f'<rect width="720" height="{height}" fill="#fff"/>',
        '<text x="12" y="22" font-weight="bold">Times better than the baseline (dashed line: the baseline)</text>',
    ]
    for n, (label, ratio) in enumerate(ratios.items()):
        y = 40 + 28 * n
        parts += [
            f'<text x="{left - 8}" y="{y + 14}" text-anchor="end">{escape(label)}</text>',
            f'<rect x="{left}" y="{y}" width="{ratio * scale:.0f}" height="19" fill="#2563c9"/>',
            f'<text x="{left + ratio * scale + 6:.0f}" y="{y + 14}">{ratio:.1f}x</text>',
        ]
    parts.append(
        f'<path d="M{left + scale:.0f} 34V{height - 12}" stroke="#e08a00" stroke-dasharray="4"/>'
    )
    return "\n".join([*parts, "</svg>\n"])
