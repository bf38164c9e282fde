package dev.efatx.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.math.BigInteger;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RateTest {
    @ParameterizedTest
    @CsvSource({
        "60, 60",
        "60.0, 60",
        "120/2, 60",
        "59.94, 60000/1001",
        "59.940, 60000/1001",
        "29.97, 30000/1001",
        "23.976, 24000/1001",
        "23.98, 24000/1001",
        "119.88, 120000/1001",
        "29.97003, 30000/1001",
        "29.97002997002997, 30000/1001",
        "59.940060, 60000/1001",
        "2997/50, 60000/1001",
        "2997003/100000, 30000/1001",
        "23.976023976, 24000/1001",
        "25.000000000, 25",
        "29.9, 299/10",
        "12.5, 25/2",
        "0.001, 1/1000"
    })
    void aRateIsExactAndInLowestTerms(String text, String exact) {
        assertThat(Rate.parse(text)).hasToString(exact).isEqualTo(Rate.parse(exact));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "0", "0.0", "-1", "1/0", "0/1", "1e3", "60fps", "1/2/3", "100000001", "1/100000001"})
    void anythingElseIsRefusedWithExamples(String text) {
        assertThatIllegalArgumentException().isThrownBy(() -> Rate.parse(text)).withMessageContaining("60000/1001");
    }

    @ParameterizedTest
    @ValueSource(strings = {"60000/1001", "24000/1001", "48000", "96000", "100000000", "99999989/1000003", "1/1000"})
    void timesAreExactToTheNanosecondForTenYears(String text) {
        Rate rate = Rate.parse(text);
        long tenYears = 315_360_000L * rate.numerator() / rate.denominator();
        for (long count = 1; count < tenYears; count = count * 3 + 1) {
            long exact = BigInteger.valueOf(count)
                    .multiply(BigInteger.valueOf(rate.denominator() * 1_000_000_000L))
                    .divide(BigInteger.valueOf(rate.numerator()))
                    .longValueExact();

            assertThat(rate.nanosAt(count)).isEqualTo(exact);
            assertThat(rate.countAt(exact)).isEqualTo(count);
            assertThat(rate.countAt(exact + 1)).isEqualTo(count + 1);
        }
    }
}
