import java.awt.Font;
import java.awt.image.BufferedImage;
import java.io.*;
import java.nio.file.*;
import java.security.KeyStore;
import java.time.*;
import java.time.format.TextStyle;
import java.util.*;
import javax.imageio.ImageIO;
import javax.net.ssl.*;

/** Uses the parts of the standard library that need native code or data files. */
class Library {
    public static void main(String[] arguments) throws Exception {
        for (var family : List.of(Font.SANS_SERIF, Font.SERIF, Font.MONOSPACED)) {
            var image = new BufferedImage(80, 30, BufferedImage.TYPE_INT_RGB);
            var graphics = image.createGraphics();
            graphics.setFont(new Font(family, Font.BOLD | Font.ITALIC, 20));
            graphics.drawString("Größe سلام", 2, 22);
            for (var format : List.of("png", "jpeg")) {
                var bytes = new ByteArrayOutputStream();
                ImageIO.write(image, format, bytes);
                var read = ImageIO.read(new ByteArrayInputStream(bytes.toByteArray()));
                assert Arrays.stream(read.getRGB(0, 0, 80, 30, null, 0, 80)).distinct().count() > 1;
            }
        }
        assert Instant.EPOCH.atZone(ZoneId.of("Asia/Tokyo")).getHour() == 9;
        assert Month.MARCH.getDisplayName(TextStyle.FULL, Locale.GERMAN).equals("März");
        assert "あ".getBytes("ISO-2022-JP").length == 8;

        var folder = Files.createTempDirectory("test");
        assert Files.createFile(folder.resolve("größe")).toUri().toString().endsWith("/gr%C3%B6%C3%9Fe");
        assert Runtime.getRuntime().exec(new String[] {"/usr/bin/java", "-version"}).waitFor() == 0;

        var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init((KeyStore) null);
        assert ((X509TrustManager) trust.getTrustManagers()[0]).getAcceptedIssuers().length > 0;
        java.net.http.HttpClient.newHttpClient().close();
        System.out.println("done");
    }
}
