"""Print rates beside the fastest peer's, and plot them."""

import click


class Results:
    def __init__(self, peers):
        self.peers, self.ours = peers, {}
        self.fastest_peer = max(peers.values())
        for name, rate in peers.items():
            self.note(name, rate)

    def note(self, name, rate):
        click.echo(f"{name}: {rate:.0f} tweets/s, {rate / self.fastest_peer:.1f}x")
        return rate

    def add(self, name, rate):
        """A rate on the peers' kind of input, which goes in the plot too."""
        self.ours[name] = rate
        return self.note(name, rate)

    def plot(self, path):
        import matplotlib as mpl
        from matplotlib.figure import Figure

        rates = self.peers | self.ours
        figure = Figure((8.5, 0.8 + 0.36 * len(rates)), layout="constrained")
        axes = figure.subplots()
        colours = ["#a0aec0"] * len(self.peers) + ["#2b6cb0"] * len(self.ours)
        bars = axes.barh(list(rates), list(rates.values()), color=colours)
        labels = [f"{rate:.0f} ({rate / self.fastest_peer:.1f}×)" for rate in rates.values()]
        axes.bar_label(bars, labels, padding=4)
        axes.set(xlabel="Distinct tweets per second", xlim=(0, 1.2 * max(rates.values())))
        axes.invert_yaxis()
        axes.spines[["top", "right"]].set_visible(False)
        with mpl.rc_context({"svg.fonttype": "none"}):
            figure.savefig(path)
