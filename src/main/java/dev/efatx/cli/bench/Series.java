package dev.efatx.cli.bench;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.function.DoubleSupplier;

/** The results of several runs of one measurement. */
public final class Series {
    private final List<Double> values = new ArrayList<>();

    /** Runs the measurements in turn, again and again, so that a change in the machine falls on all of them alike. */
    public static List<Series> alternate(int runs, DoubleSupplier... measurements) {
        List<Series> results = new ArrayList<>();
        for (int i = 0; i < runs * measurements.length; i++) {
            if (i < measurements.length) {
                results.add(new Series());
            }
            results.get(i % measurements.length).add(measurements[i % measurements.length].getAsDouble());
        }
        return results;
    }

    public void add(double value) {
        values.add(value);
    }

    /** Each run's result over that of the peer's run beside it. */
    public Series over(Series peer) {
        Series ratios = new Series();
        for (int run = 0; run < values.size(); run++) {
            ratios.add(values.get(run) / peer.values.get(run));
        }
        return ratios;
    }

    public double median() {
        List<Double> sorted = values.stream().sorted().toList();
        return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
    }

    /** The median and the spread, each multiplied by a factor: {@code 6.1 Gbit/s (5.8 to 6.3)}. */
    public String describe(double factor, String unit) {
        return format("%.1f " + unit.replace("%", "%%") + " (%.1f to %.1f)", factor);
    }

    /** The same for ratios: {@code 0.94 (0.88 to 1.02)}. */
    public String describeRatio() {
        return format("%.2f (%.2f to %.2f)", 1);
    }

    private String format(String pattern, double factor) {
        return String.format(
                Locale.ROOT,
                pattern,
                median() * factor,
                Collections.min(values) * factor,
                Collections.max(values) * factor);
    }
}
