package dev.efatx.transfer;

import static dev.efatx.testing.Samples.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.efatx.testing.Ffmpeg;
import dev.efatx.testing.Program;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.util.List;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PreviewTest extends Channels {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "'depth':8",
                "'depth':10",
                "'depth':12,'interlace':true",
                "'depth':10,'sampling':'YCbCr-4:4:4','colorimetry':'BT2020'",
                "'depth':8,'sampling':'RGB','range':'FULL'",
                "'depth':10,'sampling':'RGB'"
            })
    void theBarsHaveTheirColoursAndTheToneItsLevel(String format) throws IOException {
        String endpoint = connected(
                "e",
                api.receiver("r", ""),
                "'source':{'pattern':'bars'},'streams':{'2':{'audio':{'order':'51'}},'1':{'video':{'width':640,'height':360,'rate':25,"
                        + format + "}}}");

        for (String resource : List.of(endpoint, RECEIVER)) {
            assertBars(ImageIO.read(api.read(resource + "/preview?stream=1")));
            assertThat(api.get(resource + "/preview?stream=2")
                            .expect(200)
                            .body()
                            .strip())
                    .isEqualTo("{\"peakDbfs\":[-20.0,-20.0,-20.0,-20.0,-20.0,-20.0]}");
        }
    }

    /** So that the bars and the preview cannot share a mistake. */
    @Test
    void ffmpegsBarsHaveThemToo() throws IOException {
        String endpoint = connected("e", api.receiver("r", ""), "");
        try (Program _ = Ffmpeg.start(
                "-f lavfi -i color=s=640x360:r=25:d=0.04,format=gbrp,geq=r='191*(1-mod(floor(X/160),2))':g='191*lt(X,320)':b='191*(1-mod(floor(X/80),2))',scale=out_color_matrix=bt709,format=yuv422p10le,loop=-1:1 -c:v v210 -f nut "
                        + api.url(endpoint + "/stream?format=nut"))) {
            eventually().until(() -> stat(endpoint, "delivered") > 0);

            assertBars(ImageIO.read(api.read(RECEIVER + "/preview")));
            assertThat(api.get(endpoint)
                            .json()
                            .getJsonObject("streams")
                            .getJsonObject("1")
                            .getString("config"))
                    .contains("width=640");
        }
        api.get(endpoint + "/preview?stream=7").refused(404, "not-found", "stream 7");
    }

    private static void assertBars(BufferedImage picture) {
        int[] colours = {0b111, 0b110, 0b011, 0b010, 0b101, 0b100, 0b001, 0b000};
        assertThat(List.of(picture.getWidth(), picture.getHeight())).containsExactly(320, 180);
        for (int bar = 0; bar < 8; bar++) {
            for (int channel = 0; channel < 3; channel++) {
                assertThat(picture.getRGB(40 * bar + 20, 60) >> (8 * channel) & 0xff)
                        .as("bar %d", bar)
                        .isCloseTo(191 * (colours[bar] >> channel & 1), within(2));
            }
        }
    }
}
