package example;

import com.sun.net.httpserver.HttpServer;
import java.net.*;
import java.net.http.*;
import org.springframework.boot.SpringApplication;

public class App {
    public static void main(String[] arguments) throws Exception {
        var settings = SpringApplication.run(App.class, arguments).getEnvironment();
        var words = String.join(" ", settings.getProperty("greeting"), System.getProperty("user.name"), tls());
        var server = HttpServer.create(new InetSocketAddress(8080), 0);
        server.createContext("/", exchange -> {
            exchange.sendResponseHeaders(200, words.length());
            exchange.getResponseBody().write(words.getBytes());
            exchange.close();
        });
        server.start();
    }

    static String tls() throws Exception {
        var request = HttpRequest.newBuilder(URI.create("https://127.0.0.1:8443")).build();
        try {
            HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.discarding());
            return "trusted";
        } catch (javax.net.ssl.SSLHandshakeException refusal) {
            return "refused";
        }
    }
}
