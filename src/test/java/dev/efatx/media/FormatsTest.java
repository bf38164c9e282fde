package dev.efatx.media;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.efatx.config.EndpointSpec;
import dev.efatx.config.SourceSpec.Pattern;
import dev.efatx.config.StreamSpec;
import dev.efatx.testing.Vector;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Stream declarations, their baseline-profile text, and the built-in patterns. */
class FormatsTest {
    @ParameterizedTest
    @CsvSource({
        "YCbCr-4:2:2, 8, 4147200",
        "YCbCr-4:2:2, 10, 5184000",
        "YCbCr-4:2:2, 12, 6220800",
        "YCbCr-4:4:4, 8, 6220800",
        "YCbCr-4:4:4, 10, 7776000",
        "RGB, 12, 9331200"
    })
    void a1080pFrameHasNoPadding(String sampling, int depth, int bytes) {
        assertThat(Specs.stream("'video':{'width':1920,'height':1080,'rate':25,'sampling':'" + sampling + "','depth':"
                                + depth + "}")
                        .usualSize())
                .isEqualTo(bytes);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
        1     | cdi_profile_version=01.00; sampling=YCbCr444; depth=12; width=2; height=2; exactframerate=25; colorimetry=XYZ; interlace; segmented; TCS=Linear; RANGE=FullProtect;
        2.0   | cdi_profile_version=02.00; sampling=YCbCr-4:4:4; depth=12; width=2; height=2; exactframerate=25; colorimetry=XYZ; interlace; segmented; TCS=LINEAR; RANGE=FULLPROTECT;
        """)
    void eachProfileHasItsOwnSpelling(String profile, String text) {
        StreamSpec stream = Specs.stream(
                "'profile':" + profile
                        + ",'video':{'width':2,'height':2,'rate':25,'sampling':'YCbCr-4:4:4','depth':12,'colorimetry':'XYZ','interlace':true,'segmented':true,'tcs':'LINEAR','range':'FULLPROTECT'}");
        assertThat(Baseline.config(stream).text()).isEqualTo(text);
    }

    @Test
    void aSpecReadsBackAsItself() {
        EndpointSpec spec = Specs.endpoint(
                "'streams':{'0':{'video':{'width':4,'height':2,'rate':29.97,'par':'4:3'},'configEvery':0},'65535':{'audio':{'order':51,'sampleRate':96000,'language':'FRA'},'profile':'01.00'},'3':{'ancillary':{}}},'source':{'pattern':'bars','count':3}");
        assertThat(EndpointSpec.read(spec.toJson())).isEqualTo(spec);
        assertThat(Baseline.config(spec.streams().get(65535)).text())
                .isEqualTo("cdi_profile_version=01.00; order=51; rate=96kHz; language=fra;");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
        'streams':{'1':{}}                                                                    | only one of them
        'streams':{'1':{'audio':{},'ancillary':{}}}                                           | only one of them
        'streams':{'65536':{'audio':{}}}                                                      | 65535
        'streams':{'1':{'audio':{},'profile':'03.00'}}                                        | 01.00 or 02.00
        'streams':{'1':{'audio':{'sampleRate':44100}}}                                        | 48000
        'streams':{'1':{'audio':{'language':'eng; x=1'}}}                                     | letters
        'streams':{'1':{'video':{'width':3,'height':2,'rate':25}}}                            | multiple of 2
        'streams':{'1':{'video':{'width':2,'height':2,'rate':25,'sampling':'RGB'}}}           | multiple of 4
        'streams':{'1':{'video':{'width':2,'height':2}}}                                      | streams.1.video.rate
        'streams':{'1':{'video':{'width':16384,'height':16384,'rate':25}}}                    | queueSize
        'source':{'pattern':'tone'}                                                           | needs an audio stream
        'source':{'pattern':'bars','loop':true}                                               | needs a file
        'source':{'pattern':'bars','file':'/x'}                                               | only one of them
        'streams':{'1':{'audio':{}},'2':{'audio':{}}},'source':{'file':'/x'}                  | which of the streams
        'streams':{'1':{'audio':{}}},'source':{'pattern':'tone','stream':2}                   | streams are [1]
        'streams':{'1':{'audio':{}}},'source':{'pattern':'tone','payloadSize':7}              | multiple of 6
        """)
    void aWrongDeclarationIsRefusedInPlainWords(String fields, String words) {
        assertThatThrownBy(() -> Specs.endpoint(fields)).hasMessageContaining(words);
    }

    /** The values are those of SMPTE RP 219's 75% bars, and of BT.601's. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
        'depth':10                                   | 10 | 176 674 543 674
        'depth':8                                    | 8  | 44 168 136 168
        'depth':8,'colorimetry':'BT601'              | 8  | 44 162 142 162
        'depth':12                                   | 12 | 704 2694 2171 2694
        'depth':10,'sampling':'YCbCr-4:4:4'          | 10 | 176 674 543 176 674 543
        'depth':10,'sampling':'RGB'                  | 10 | 721 721 64 721 721 64
        'depth':8,'sampling':'RGB','range':'FULL'    | 8  | 191 191 0
        """)
    void theSecondBarIsYellow(String fields, int depth, String samples) {
        StreamSpec stream = Specs.stream("'video':{'width':64,'height':16,'rate':25," + fields + "}");
        byte[] frame = payloads(Pattern.BARS, stream, stream.usualSize(), 0);
        int bar = frame.length / 16 / 8;

        BigInteger bits = new BigInteger(1, frame, bar, bar);
        int at = bar * Byte.SIZE;
        for (String sample : samples.split(" ", -1)) {
            at -= depth;
            assertThat(bits.shiftRight(at).intValue() & ((1 << depth) - 1)).isEqualTo(Integer.parseInt(sample));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"'height':1", "'height':36", "'height':35,'interlace':true", "'height':1,'interlace':true"})
    void barsMoveAndAFrameDependsOnlyOnItsNumber(String fields) {
        StreamSpec stream = Specs.stream("'video':{'width':64,'rate':25," + fields + "}");
        int size = stream.usualSize();

        assertThat(payloads(Pattern.BARS, stream, size, 7, 1))
                .isEqualTo(payloads(Pattern.BARS, stream, size, 1))
                .isNotEqualTo(payloads(Pattern.BARS, stream, size, 0));
    }

    @ParameterizedTest
    @CsvSource({"48000, 801", "96000, 7"})
    void theToneIsOneUnbrokenKilohertzSineOnEveryChannel(int sampleRate, int samples) {
        StreamSpec stream = Specs.stream("'audio':{'order':'51','sampleRate':" + sampleRate + "}");
        for (long number = 0; number < 5; number++) {
            byte[] payload = payloads(Pattern.TONE, stream, samples * 18, number);
            for (int at = 0; at < payload.length; at += 3) {
                long sample = number * samples + at / 18;
                assertThat(new BigInteger(payload, at, 3).doubleValue())
                        .isCloseTo(838_860.7 * Math.sin(2 * Math.PI * 1000 * sample / sampleRate), within(0.51));
            }
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 7, 8, 9, 64, 2051})
    void theCounterIsTheSdksPatternAtAnySize(int size) {
        assertThat(payloads(Pattern.COUNTER, null, size, 0, 259)).isEqualTo(Vector.pattern(1, 259, size));
    }

    /** What one buffer holds after being used for these payloads in turn. Nothing beside it may be touched. */
    private static byte[] payloads(Pattern pattern, StreamSpec stream, int size, long... numbers) {
        ByteBuffer out = ByteBuffer.allocate(size + 1).order(ByteOrder.LITTLE_ENDIAN);
        Generator generator = Generator.of(pattern, 1, stream == null ? null : stream.format(), size);
        generator.prepare(out, 1);
        Arrays.stream(numbers).forEach(number -> generator.stamp(out, 1, number));
        assertThat(out.get(0)).isZero();
        return Arrays.copyOfRange(out.array(), 1, size + 1);
    }
}
